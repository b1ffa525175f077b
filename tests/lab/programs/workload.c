/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Known work for perf to sample in the lab.
 *
 *   workload split N     N rounds of half a million instructions: 75% in hot_a, 25% in hot_b
 *   workload branches N  N rounds of three jumps, so far apart that the LBR fills slowly
 *   workload misses N    N passes of loads that all miss the cache
 *   workload stores N    N passes of such loads, each followed by a store
 *   workload calls N     N rounds of split's two loops, in one function with two callers
 *   workload syscalls N  N system calls
 *   workload path N      N indirect calls, of even or odd by the parity of N, N - 1 and so on
 *   workload labels      the addresses to expect
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION(name, body)                                                        \
    __asm__(".text; .globl " #name "; .type " #name ", @function\n" #name ": " body \
            "; ret\n.size " #name ", . - " #name)
#define HOT(name) \
    FUNCTION(name, "mov (%rsi), %rax; add %rax, %rdx; xor %rdx, %rcx; dec %rdi; jnz " #name)
#define FAR_APART ".fill 100000, 1, 0x90; "

HOT(hot_a);
HOT(hot_b);
FUNCTION(ring, FAR_APART "from_1: jmp to_1; ud2; to_1: " FAR_APART
                         "from_2: jmp to_2; ud2; to_2: " FAR_APART "dec %rdi; from_3: jnz ring");
FUNCTION(stride, "mov (%rsi), %rax; add $64, %rsi; dec %rdi; jnz stride");
FUNCTION(update, "mov (%rsi), %rax; mov %rax, 8(%rsi); add $64, %rsi; dec %rdi; jnz update");
#define FRAMED(name, body) FUNCTION(name, "push %rbp; mov %rsp, %rbp; " body "; pop %rbp")
FRAMED(leaf, "1: mov (%rsi), %rax; add %rax, %rdx; xor %rdx, %rcx; dec %rdi; jnz 1b");
FRAMED(caller_a, "call leaf");
FRAMED(caller_b, "call leaf");
FUNCTION(even, ".fill 2000, 1, 0x90");
FUNCTION(odd, ".fill 2000, 1, 0x90");
FUNCTION(path, "lea even(%rip), %rax; lea odd(%rip), %rdx; popcnt %rdi, %rcx; "
               "test $1, %cl; cmovnz %rdx, %rax; call *%rax; dec %rdi; jnz path");

void path(long calls);
void caller_a(long iterations, const char *cell);
void caller_b(long iterations, const char *cell);
void update(long lines, char *start);
void hot_a(long iterations, const char *cell);
void hot_b(long iterations, const char *cell);
void ring(long rounds);
void stride(long lines, const char *start);
extern const char from_1[], to_1[], from_2[], to_2[], from_3[];

#define LINES 16384L
static _Alignas(64) char memory[LINES * 64];

static void print_labels(void)
{
    printf("{\"jumps\": [\"%p/%p\", \"%p/%p\", \"%p/%p\"], \"loads\": [%lu, %lu], \"memory\": "
           "[%lu, %lu]}\n",
           (const void *)from_1, (const void *)to_1, (const void *)from_2, (const void *)to_2,
           (const void *)from_3, (void *)ring, (unsigned long)hot_a, (unsigned long)hot_b,
           (unsigned long)memory, (unsigned long)memory + sizeof(memory));
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

    if (strcmp(mode, "split") == 0) {
        while (rounds-- > 0) {
            /* A round is far from a multiple of the periods in use, or the samples would alias. */
            hot_a(3 * 25208L, memory);
            hot_b(25208, memory);
        }
    } else if (strcmp(mode, "misses") == 0) {
        memset(memory, 1, sizeof(memory));
        while (rounds-- > 0)
            stride(LINES, memory);
    } else if (strcmp(mode, "stores") == 0) {
        memset(memory, 1, sizeof(memory));
        while (rounds-- > 0)
            update(LINES, memory);
    } else if (strcmp(mode, "calls") == 0) {
        while (rounds-- > 0) {
            caller_a(3 * 25208L, memory);
            caller_b(25208, memory);
        }
    } else if (strcmp(mode, "syscalls") == 0) {
        while (rounds-- > 0)
            getppid();
    } else if (strcmp(mode, "branches") == 0 && rounds > 0) {
        ring(rounds);
    } else if (strcmp(mode, "path") == 0 && rounds > 0) {
        path(rounds);
    } else if (strcmp(mode, "labels") == 0) {
        print_labels();
    } else {
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
