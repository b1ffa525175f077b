/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* branchy ROUNDS: work for a profile to improve on. Nothing in the source tells which way is hot.
 */
#include <stdio.h>
#include <stdlib.h>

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

    for (unsigned long round = 0; round < rounds; round++)
        choose(round);
    return printf("%lu\n", total) < 0;
}
