/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/workload.h"

#include <sys/ioctl.h>

__asm__(".pushsection .text\n"
        ".globl workload_run, workload_load, workload_branch, workload_end\n"
        ".hidden workload_run, workload_load, workload_branch, workload_end\n"
        "workload_run:\n"
        "    mov %edi, %ecx\n"
        "    and $63, %ecx\n"
        "    shl $6, %ecx\n"
        "workload_load:\n"
        "    mov (%rsi, %rcx), %rax\n"
        "    sub $1, %rdi\n"
        /* Something between them keeps the CPU from fusing the two into one event. */
        "    nop\n"
        "workload_branch:\n"
        "    jnz workload_run\n"
        "    ret\n"
        "workload_end:\n"
        ".globl workload_miss\n"
        ".hidden workload_miss\n"
        ".balign 64\n"
        "workload_miss:\n"
        "    clflush (%rsi)\n"
        "    clflush workload_miss(%rip)\n"
        "    mfence\n"
        "    lfence\n"
        "    mov (%rsi), %rax\n"
        "    sub $1, %rdi\n"
        "    jnz workload_miss\n"
        "    ret\n"
        ".popsection");

_Alignas(WORKLOAD_BYTES) char workload_memory[WORKLOAD_BYTES];

void workload_burst(const struct event *leader)
{
    ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0);
    workload_run(WORKLOAD_BURST, workload_memory);
    ioctl(leader->fd, PERF_EVENT_IOC_DISABLE, 0);
}
