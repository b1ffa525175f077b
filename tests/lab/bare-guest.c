/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A KVM guest with no operating system, driven by the command line. It runs in real mode, so no
 * value of its own is wider than 32 bits, and it has no XMM values. Each step that has
 * something to tell prints a line of JSON. Numbers are hexadecimal.
 *
 *   offer             what KVM offers
 *   write:MSR:VALUE   WRMSR in the guest          set:MSR:VALUE   KVM_SET_MSRS by the VMM
 *   read:MSR          RDMSR in the guest          reload:COUNTER:PERIOD   in the DS area
 *   deny:EVENT        a PMU event filter          loads:N   runs N loads, and examines the records
 *   scramble:SEED:N   N random writes by guest and VMM, with loads between them
 *   cpuid:LEAF        CPUID in the guest          reset   the VMM resets the vCPU, as QEMU does
 *   host-lbr, host-precise, host-pin:EVENT        perf events of the host
 *   host-off          disables those              host-meanwhile   they run while the vCPU sleeps
 *   cpu:N             moves this thread           thread   another thread takes the further steps
 *   statistics        KVM's for this vCPU         exits:N   the host's instructions for N VM exits
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host-events.h"

#define IOCTL(fd, request, argument) checked(ioctl(fd, request, argument), #request)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    WRMSR_AT = 0x1000,
    RDMSR_AT = 0x1010,
    FAULT_AT = 0x1020,
    LOADS_AT = 0x1030,
    EXITS_AT = 0x1040,
    CPUID_AT = 0x1050
};
enum {
    DS_AT = 0x2000,
    STACK_AT = 0x8000,
    BUFFER_AT = 0x10000,
    MEMORY_SIZE = 0x800000
};
enum {
    DS_BASE = 4,
    DS_INDEX,
    DS_MAXIMUM,
    DS_THRESHOLD,
    DS_RELOAD
};
enum {
    MSR_CAPABILITIES = 0x345,
    MSR_DS_AREA = 0x600
};

static int kvm, vm, vcpu;
static struct kvm_run *run;
static unsigned char *memory;
static uint64_t *ds;
static union {
    struct kvm_cpuid2 list;
    char room[16384];
} cpuid = { .list.nent = 256 };

static int checked(int result, const char *what)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", what);
    return result;
}

static bool access_msr(int fd, bool write, uint64_t index, uint64_t *value)
{
    union {
        struct kvm_msrs list;
        char room[64];
    } msrs = { .room = { 0 } };

    msrs.list.nmsrs = 1;
    msrs.list.entries[0] = (struct kvm_msr_entry){ .index = (uint32_t)index, .data = *value };
    int count = IOCTL(fd, write ? KVM_SET_MSRS : KVM_GET_MSRS, &msrs);
    *value = msrs.list.entries[0].data;
    return count == 1;
}

/* Runs from IP to the next HLT, with VALUE in EDX:EAX. Returns false after a #GP. */
static bool execute(uint64_t ip, uint64_t ecx, uint64_t *value)
{
    struct kvm_regs regs = { .rip = ip,
                             .rsp = STACK_AT,
                             .rflags = 2,
                             .rcx = ecx,
                             .rax = (uint32_t)*value,
                             .rdx = *value >> 32,
                             .rsi = ip,
                             .rbp = ecx };

    IOCTL(vcpu, KVM_SET_REGS, &regs);
    IOCTL(vcpu, KVM_RUN, 0);
    if (run->exit_reason != KVM_EXIT_HLT)
        errx(EXIT_FAILURE, "exit reason %u", run->exit_reason);
    IOCTL(vcpu, KVM_GET_REGS, &regs);
    *value = regs.rdx << 32 | (uint32_t)regs.rax;
    return regs.rip != FAULT_AT + 1;
}

static void set_code_segment(uint16_t selector, uint64_t base)
{
    struct kvm_sregs sregs;

    IOCTL(vcpu, KVM_GET_SREGS, &sregs);
    sregs.cs.selector = selector;
    sregs.cs.base = base;
    IOCTL(vcpu, KVM_SET_SREGS, &sregs);
}

static void reset(void)
{
    IOCTL(vcpu, KVM_SET_REGS, (&(struct kvm_regs){ .rip = 0xfff0, .rflags = 2 }));
    set_code_segment(0xf000, 0xffff0000);
    set_code_segment(0, 0);
}

static void print_cpuid(uint64_t leaf)
{
    struct kvm_regs regs;

    execute(CPUID_AT, 0, &leaf);
    IOCTL(vcpu, KVM_GET_REGS, &regs);
    printf("[%llu, %llu, %llu, %llu]\n", regs.rax, regs.rbx, regs.rcx, regs.rdx);
}

static void create_guest(void)
{
    vm = IOCTL(kvm, KVM_CREATE_VM, 0);
    memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memcpy(memory + WRMSR_AT, (unsigned char[]){ 0x0f, 0x30, 0xf4 }, 3);
    memcpy(memory + RDMSR_AT, (unsigned char[]){ 0x0f, 0x32, 0xf4 }, 3);
    /* 1: mov (%si), %ax; dec %ebp; jnz 1b; hlt. Then the same around a CPUID. */
    memcpy(memory + LOADS_AT, (unsigned char[]){ 0x8b, 0x04, 0x66, 0x4d, 0x75, 0xfa, 0xf4 }, 7);
    memcpy(memory + EXITS_AT,
           (unsigned char[]){ 0x66, 0x31, 0xc0, 0x0f, 0xa2, 0x66, 0x4d, 0x75, 0xf7, 0xf4 }, 10);
    memcpy(memory + CPUID_AT, (unsigned char[]){ 0x0f, 0xa2, 0xf4 }, 3);
    memory[FAULT_AT] = 0xf4;
    ((uint32_t *)memory)[13] = FAULT_AT;

    ds = (uint64_t *)(memory + DS_AT);
    ds[DS_BASE] = ds[DS_INDEX] = BUFFER_AT;
    ds[DS_MAXIMUM] = ds[DS_THRESHOLD] = MEMORY_SIZE;
    IOCTL(vm, KVM_SET_USER_MEMORY_REGION,
          (&(struct kvm_userspace_memory_region){ .memory_size = MEMORY_SIZE,
                                                  .userspace_addr = (uintptr_t)memory }));

    vcpu = IOCTL(vm, KVM_CREATE_VCPU, 0);
    run = mmap(NULL, (size_t)IOCTL(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), PROT_READ | PROT_WRITE,
               MAP_SHARED, vcpu, 0);
    IOCTL(vcpu, KVM_SET_CPUID2, &cpuid);
    set_code_segment(0, 0);
    access_msr(vcpu, true, MSR_DS_AREA, &(uint64_t){ DS_AT });
}

static void print_offer(void)
{
    uint64_t capabilities = 0;

    access_msr(kvm, false, MSR_CAPABILITIES, &capabilities);
    printf("{\"capabilities\": %" PRIu64, capabilities);
    for (const struct kvm_cpuid_entry2 *leaf = cpuid.list.entries;
         leaf < cpuid.list.entries + cpuid.list.nent; leaf++)
        printf(", \"%x.%x\": [%u, %u, %u, %u]", leaf->function, leaf->index, leaf->eax, leaf->ebx,
               leaf->ecx, leaf->edx);
    puts("}");
}

struct tally {
    uint64_t records, counters, groups, smallest, largest, foreign, branches;
};

/* Counts the words that cannot be the guest's. The layout is that of adaptive PEBS. */
static void examine_records(struct tally *tally)
{
    for (uint64_t at = BUFFER_AT, size; at < ds[DS_INDEX]; at += size) {
        const uint64_t *record = (const uint64_t *)(memory + at);
        uint64_t own = 4 + (record[0] & 1 ? 4U : 0) + (record[0] & 2 ? 18U : 0);
        uint64_t lbrs = own + (record[0] & 4 ? 32U : 0);

        size = record[0] >> 48;
        if (size < 8 * lbrs)
            errx(EXIT_FAILURE, "a record of %" PRIu64 " bytes", size);
        for (uint64_t i = 1; i < lbrs; i++)
            tally->foreign += i < own ? record[i] >> 48 != 0 : record[i] != 0;
        for (uint64_t i = lbrs; i < size / 8; i += 3) {
            tally->foreign += (record[i] | record[i + 1]) >= DS_AT;
            tally->branches += record[i + 1] == LOADS_AT;
        }
        tally->smallest = tally->records++ && tally->smallest < size ? tally->smallest : size;
        tally->largest = tally->largest > size ? tally->largest : size;
        tally->groups |= record[0] & UINT32_MAX;
        tally->counters |= record[2];
    }
    ds[DS_INDEX] = BUFFER_AT;
}

static void print_tally(const struct tally *tally)
{
    printf("{\"records\": %" PRIu64 ", \"counters\": %" PRIu64 ", \"groups\": %" PRIu64
           ", \"sizes\": [%" PRIu64 ", %" PRIu64 "], \"foreign\": %" PRIu64
           ", \"branches\": %" PRIu64 "}\n",
           tally->records, tally->counters, tally->groups, tally->smallest, tally->largest,
           tally->foreign, tally->branches);
}

static void run_loads(uint64_t count, struct tally *tally)
{
    execute(LOADS_AT, count, &(uint64_t){ 0 });
    examine_records(tally);
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return *state >> 32 | *state << 32;
}

/* Mostly values that make sense, so that records do come; now and then with a stray bit. */
static void scramble(uint64_t seed, uint64_t steps)
{
    static const struct {
        uint64_t msr, always, sometimes;
    } targets[] = {
        { 0x186, 0x4381d0, 1ULL << 34 }, { 0x187, 0x4301cd, 1ULL << 34 },
        { 0x38d, 0, 0x11100000333 },     { 0x38f, 1, 0x700000003 },
        { 0x3f1, 0, 0x700000003 },       { 0x3f2, 0, 7 },
        { 0x3f2, 0, 0x1f00000f },        { 0x3f6, 0, 3 },
        { 0x4c1, 0xffffffffff00, 0 },    { 0x4c2, 0xffffffffff00, 0 },
        { 0x309, 0xffffffffff00, 0 },    { 0x1d9, 0, 0x801 },
    };
    struct tally tally = { 0 };

    for (size_t i = 0; i < 12; i++)
        ds[DS_RELOAD + i] = -UINT64_C(499);
    while (steps-- > 0) {
        __typeof__(targets[0]) *target = &targets[next_random(&seed) % COUNT(targets)];
        uint64_t value = target->always | (target->sometimes & next_random(&seed));

        if (next_random(&seed) % 8 == 0)
            value ^= 1ULL << next_random(&seed) % 64;
        if (next_random(&seed) % 2)
            execute(WRMSR_AT, target->msr, &value);
        else
            access_msr(vcpu, true, target->msr, &value);
        run_loads(1000, &tally);
    }
    print_tally(&tally);
}

static void deny(uint64_t event)
{
    union {
        struct kvm_pmu_event_filter filter;
        char room[64];
    } list = { .room = { 0 } };

    list.filter.action = KVM_PMU_EVENT_DENY;
    list.filter.nevents = 1;
    list.filter.events[0] = event;
    IOCTL(vm, KVM_SET_PMU_EVENT_FILTER, &list);
}

static void print_statistics(void)
{
    static char text[16384];
    const struct kvm_stats_header *header = (const void *)text;
    const char *separator = "{";

    checked((int)read(IOCTL(vcpu, KVM_GET_STATS_FD, 0), text, sizeof(text)), "read");
    for (size_t i = 0; i < header->num_desc; i++, separator = ", ") {
        const struct kvm_stats_desc *item =
            (const void *)(text + header->desc_offset + i * (sizeof(*item) + header->name_size));

        printf("%s\"%s\": %" PRIu64, separator, item->name,
               *(const uint64_t *)(text + header->data_offset + item->offset));
    }
    puts("}");
}

static void count_exit_cost(uint64_t exits)
{
    int counter = host_event_open((struct perf_event_attr){ .config = 0xc0, .exclude_guest = 1 });
    uint64_t before, after;

    execute(EXITS_AT, 10, &(uint64_t){ 0 });
    checked((int)read(counter, &before, sizeof(before)), "read");
    execute(EXITS_AT, exits, &(uint64_t){ 0 });
    checked((int)read(counter, &after, sizeof(after)), "read");
    printf("%f\n", (double)(after - before) / (double)exits);
}

static void move_to_cpu(uint64_t cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    checked(sched_setaffinity(0, sizeof(only), &only), "sched_setaffinity");
}

static void step(char *word)
{
    const char *name = strsep(&word, ":");
    uint64_t first = word ? strtoull(strsep(&word, ":"), NULL, 16) : 0,
             second = word ? strtoull(word, NULL, 16) : 0;
    struct tally tally = { 0 };

    if (strcmp(name, "offer") == 0) {
        print_offer();
    } else if (strcmp(name, "write") == 0) {
        puts(execute(WRMSR_AT, first, &second) ? "true" : "false");
    } else if (strcmp(name, "set") == 0) {
        puts(access_msr(vcpu, true, first, &second) ? "true" : "false");
    } else if (strcmp(name, "read") == 0) {
        if (execute(RDMSR_AT, first, &second))
            printf("%" PRIu64 "\n", second);
        else
            puts("null");
    } else if (strcmp(name, "reload") == 0) {
        ds[DS_RELOAD + (first < 32 ? first : first - 24)] = -second;
    } else if (strcmp(name, "deny") == 0) {
        deny(first);
    } else if (strcmp(name, "loads") == 0) {
        run_loads(first, &tally);
        print_tally(&tally);
    } else if (strcmp(name, "scramble") == 0) {
        scramble(first, second);
    } else if (strcmp(name, "host-lbr") == 0) {
        host_event_open((struct perf_event_attr){ .config = 0x3c,
                                                  .sample_period = 1ULL << 40,
                                                  .exclude_kernel = 1,
                                                  .exclude_guest = 1,
                                                  .sample_type = PERF_SAMPLE_BRANCH_STACK,
                                                  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
                                                                        PERF_SAMPLE_BRANCH_USER });
    } else if (strcmp(name, "host-precise") == 0) {
        host_event_open((struct perf_event_attr){
            .config = 0x3c, .sample_period = 1ULL << 40, .precise_ip = 2, .exclude_guest = 1 });
    } else if (strcmp(name, "host-pin") == 0) {
        host_event_open((struct perf_event_attr){ .config = first });
    } else if (strcmp(name, "host-off") == 0) {
        host_events_disable();
    } else if (strcmp(name, "host-meanwhile") == 0) {
        host_events_run_meanwhile();
    } else if (strcmp(name, "cpuid") == 0) {
        print_cpuid(first);
    } else if (strcmp(name, "reset") == 0) {
        reset();
    } else if (strcmp(name, "cpu") == 0) {
        move_to_cpu(first);
    } else if (strcmp(name, "statistics") == 0) {
        print_statistics();
    } else if (strcmp(name, "exits") == 0) {
        count_exit_cost(first);
    } else {
        errx(EXIT_FAILURE, "unknown step %s", name);
    }
}

static void *take_steps(void *words)
{
    pthread_t next;

    for (char **word = words; *word; word++) {
        if (strcmp(*word, "thread") != 0) {
            step(*word);
            continue;
        }
        if (pthread_create(&next, NULL, take_steps, word + 1) != 0)
            errx(EXIT_FAILURE, "no thread");
        /* Without sleeping, so that this thread's perf events stay on its CPU. */
        while (pthread_tryjoin_np(next, NULL) != 0)
            continue;
        break;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
    IOCTL(kvm, KVM_GET_SUPPORTED_CPUID, &cpuid);
    create_guest();
    if (argc > 1)
        take_steps(argv + 1);
    return EXIT_SUCCESS;
}
