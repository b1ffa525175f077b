/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "selftest/workload.h"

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
        ".popsection");
