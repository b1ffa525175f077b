/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * branchy ROUNDS [MICROSECONDS]: work for a profile to improve on. Nothing in the source tells
 * which way is hot. A signal can interrupt it at intervals.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static volatile unsigned long total;

__attribute__((noinline)) static void seldom(unsigned long value)
{
    for (unsigned long i = 0; i < value % 5; i++)
        total += i;
}

__attribute__((noinline)) static void often(unsigned long value)
{
    for (unsigned long i = 0; i < value % 7; i++)
        total ^= value + i;
}

__attribute__((noinline)) static void choose(unsigned long value)
{
    if (value % 61 > 58) {
        seldom(value);
        total *= 3;
    } else {
        often(value);
        total += 1;
    }
}

int main(int argc, char **argv)
{
    unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    struct timeval interval = { .tv_usec = argc > 2 ? strtol(argv[2], NULL, 10) : 0 };

    signal(SIGVTALRM, SIG_IGN);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ interval, interval }, NULL);
    for (unsigned long round = 0; round < rounds; round++)
        choose(round);
    return printf("%lu\n", total) < 0;
}
