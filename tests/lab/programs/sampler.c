/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * sampler EVENT PRECISION PERIOD LOADS ROUNDS PAUSE [SAMPLE_TYPE]
 *
 * Samples its own ROUNDS times LOADS loads in ring 3, with an interrupt for each sample. It makes
 * no other load meanwhile, so the right results are known. EVENT and SAMPLE_TYPE are hexadecimal,
 * and a negative PERIOD is a frequency. After each round it sleeps for PAUSE nanoseconds, or with
 * "yield" lets another task run. With SAMPLE_TYPE 8, a right sample has the load's address too.
 * With 1000000, it has the retire latency of a load that hits the cache.
 */
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096UL
#define RING_PAGES 256
#define HIT_LATENCY 5 /* of the model */

extern const char the_load[];
static const char cell[8];

/* In assembly, so that the compiler adds no load. A CALL of 0 makes no system call. */
static __attribute__((noinline)) void run(long loads, long rounds, long call,
                                          const struct timespec *nap)
{
    __asm__ volatile("1: mov %[loads], %%rcx\n"
                     "the_load: mov (%[cell]), %%rax; dec %%rcx; jnz the_load\n"
                     "mov %[call], %%rax; test %%rax, %%rax; jz 2f; syscall\n"
                     "2: dec %[rounds]; jnz 1b"
                     : [rounds] "+&r"(rounds)
                     : [loads] "r"(loads), [call] "r"(call), [cell] "r"(cell), "D"(nap), "S"(0)
                     : "rax", "rcx", "r11", "memory");
}

static uint64_t nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec);
}

static void start_other_task(void)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;)
        sched_yield();
}

static void print_samples(const struct perf_event_mmap_page *ring, uint64_t fields)
{
    const char *data = (const char *)ring + PAGE;
    unsigned samples = 0, right = 0, throttled = 0;

    for (uint64_t at = 0; at < ring->data_head;) {
        const struct {
            struct perf_event_header header;
            const char *ip;
            union {
                const char *address;
                union perf_sample_weight weight;
            };
        } *record = (const void *)(data + at);

        samples += record->header.type == PERF_RECORD_SAMPLE;
        right += record->header.type == PERF_RECORD_SAMPLE && record->ip == the_load &&
                 (fields != PERF_SAMPLE_ADDR || record->address == cell) &&
                 (fields != PERF_SAMPLE_WEIGHT_STRUCT || record->weight.var3_w == HIT_LATENCY);
        throttled += record->header.type == PERF_RECORD_THROTTLE;
        at += record->header.size;
    }
    printf("\"samples\": %u, \"right\": %u, \"throttled\": %u", samples, right, throttled);
}

int main(int argc, char **argv)
{
    if (argc < 7)
        errx(EXIT_FAILURE, "see the top of sampler.c");

    long period = strtol(argv[3], NULL, 10), loads = strtol(argv[4], NULL, 10),
         rounds = strtol(argv[5], NULL, 10);
    struct timespec nap = { .tv_nsec = strtol(argv[6], NULL, 10) };
    bool yield = strcmp(argv[6], "yield") == 0;
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = PERF_TYPE_RAW,
        .config = strtoull(argv[1], NULL, 16),
        .precise_ip = strtoul(argv[2], NULL, 10) & 3,
        .sample_period = (uint64_t)labs(period),
        .freq = period < 0,
        .sample_type = PERF_SAMPLE_IP | (argc > 7 ? strtoull(argv[7], NULL, 16) : 0),
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_guest = 1,
        .wakeup_events = 1 << 30, /* or Linux would collect many records for each interrupt */
    };
    uint64_t count, ticks;

    if (yield)
        start_other_task();
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (event < 0)
        err(EXIT_FAILURE, "perf_event_open");
    void *ring = mmap(NULL, (1 + RING_PAGES) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (ring == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");

    uint64_t start = nanoseconds();
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    ticks = __builtin_ia32_rdtsc();
    run(loads, rounds, yield ? SYS_sched_yield : nap.tv_nsec ? SYS_nanosleep : 0, &nap);
    ticks = __builtin_ia32_rdtsc() - ticks;
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    if (read(event, &count, sizeof(count)) != sizeof(count))
        err(EXIT_FAILURE, "read");

    printf("{\"count\": %" PRIu64 ", \"ticks\": %" PRIu64 ", \"nanoseconds\": %" PRIu64 ", ", count,
           ticks, nanoseconds() - start);
    print_samples(ring, attributes.sample_type - PERF_SAMPLE_IP);
    puts("}");
    return EXIT_SUCCESS;
}
