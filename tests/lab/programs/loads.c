/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * loads [PAUSE]: on each CPU, loads from one address at one instruction until SIGTERM, with a sleep
 * of PAUSE nanoseconds between bursts. It makes /tmp/loading once it runs. At the end it prints
 * that instruction, that address, and how many loads there were in all.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern const char the_load[];

static struct shared {
    int stop;
    uint64_t loads;
} * shared;

static void on_signal(int number)
{
    shared->stop = number;
}

/* The test for the end is the only load. */
static __attribute__((noinline)) uint64_t load_until_stopped(const struct timespec *nap)
{
    uint64_t loads = 0;

    __asm__ volatile("the_load: mov (%[stop]), %%eax; inc %[loads]; test %%eax, %%eax; jnz 1f\n"
                     "test %[burst], %[loads]; jnz the_load\n"
                     "mov %[call], %%eax; syscall; jmp the_load; 1:"
                     : [loads] "+&r"(loads)
                     : [stop] "r"(&shared->stop), [burst] "r"(nap->tv_nsec ? 0xffffUL : ~0UL),
                       [call] "i"(SYS_nanosleep), "D"(nap), "S"(0)
                     : "rax", "rcx", "r11", "memory");
    return loads;
}

int main(int argc, char **argv)
{
    const struct timespec nap = { .tv_nsec = argc > 1 ? strtol(argv[1], NULL, 10) : 0 };

    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return EXIT_FAILURE;
    signal(SIGTERM, on_signal);

    for (size_t cpu = 0; cpu < (size_t)sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
        cpu_set_t set;

        if (fork() != 0)
            continue;
        CPU_ZERO(&set);
        CPU_SET(cpu, &set);
        sched_setaffinity(0, sizeof(set), &set);
        __atomic_add_fetch(&shared->loads, load_until_stopped(&nap), __ATOMIC_RELAXED);
        _exit(EXIT_SUCCESS);
    }
    close(creat("/tmp/loading", 0644));
    while (wait(NULL) > 0)
        continue;
    printf("%" PRIxPTR " %" PRIxPTR " %" PRIu64 "\n", (uintptr_t)the_load, (uintptr_t)&shared->stop,
           shared->loads);
    return EXIT_SUCCESS;
}
