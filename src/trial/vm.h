/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A KVM guest of one vCPU with no operating system. It runs a few fixed routines in real mode, so
 * no value of its own is wider than 32 bits, and it has no XMM values. It takes all that KVM
 * offers. The first failure sticks, and later calls then do nothing, so callers check once.
 */

#include <linux/kvm.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trial/record.h"
#include "trial/trace.h"

/* Each is at this address. The loops repeat as often as vm_run() is told. */
enum vm_routine {
    ROUTINE_WRMSR = 0x1000,
    ROUTINE_RDMSR = 0x1010,
    ROUTINE_FAULT = 0x1020,
    ROUTINE_LOADS = 0x1030, /* a load from VM_DATA, a decrement and a branch */
    ROUTINE_EXITS = 0x1040,
    ROUTINE_CPUID = 0x1050,
    ROUTINE_RDPMC = 0x1060,
    ROUTINE_DEBUG = 0x1070,
    ROUTINE_MISSES = 0x1080,   /* a fetch and a load that miss every cache */
    ROUTINE_BRANCHES = 0x10c0, /* a loop with no load */
};

enum {
    VM_LOADS_BRANCH = ROUTINE_LOADS + 4,
    VM_MISSES_LOAD = ROUTINE_MISSES + 3,
    VM_CODE_END = 0x2000,
    VM_DATA = 0x3000,
    VM_TRACE_TABLE = 0x4000, /* for Intel PT, with one region that stops the trace when full */
    VM_TRACE = 0x20000,
    VM_TRACE_SIZE = 0x20000,
};

struct vm {
    int kvm, fd, vcpu;
    struct kvm_run *run;
    unsigned char *memory;
    size_t run_size, memory_size;
    bool has_time_limit, has_arch_pebs;
    int error;          /* an errno */
    const char *failed; /* the call that it came from */
};

/* MEMORY_SIZE is a power of two. It is to be destroyed even if that fails. */
void vm_create(struct vm *vm, size_t memory_size);
void vm_destroy(struct vm *vm);

/* A guest that is still running after that fails with ETIMEDOUT. This takes over SIGPROF. */
void vm_limit_cpu_time(struct vm *vm, unsigned seconds);

/* An ioctl on one of its descriptors. Returns -1 after a failure. */
int vm_ioctl(struct vm *vm, int fd, unsigned long request, const void *argument, const char *name);
#define VM_IOCTL(vm, fd, request, argument) vm_ioctl(vm, (vm)->fd, request, argument, #request)

/* KVM_GET_SUPPORTED_CPUID. The caller frees it. */
struct kvm_cpuid2 *vm_supported_cpuid(struct vm *vm);
void vm_set_code_segment(struct vm *vm, uint16_t selector, uint64_t base);

/* With ARGUMENT in ECX or as the count, and VALUE in EDX:EAX. Returns false after an exception. */
bool vm_execute(struct vm *vm, enum vm_routine routine, uint64_t argument, uint64_t *value);
void vm_run(struct vm *vm, enum vm_routine loop, uint64_t count);

/* As the guest. */
bool vm_wrmsr(struct vm *vm, uint32_t index, uint64_t value);
bool vm_rdmsr(struct vm *vm, uint32_t index, uint64_t *value);

/* As its VMM, on the vCPU or on /dev/kvm. */
bool vm_access_msr(struct vm *vm, int fd, bool write, uint32_t index, uint64_t *value);

/* COUNTER is a bit of GLOBAL_CTRL. FORMAT is that of the PEBS records. */
void vm_set_reload(struct vm *vm, unsigned format, unsigned counter, uint64_t period);

/* The records since the last call, which stay valid until the guest runs again. */
struct pebs_buffer vm_take_records(struct vm *vm);

/* Where the trace has come to. The PEBS buffer must not have come as far as VM_TRACE. */
struct trace_summary vm_read_trace(struct vm *vm);

/* Calls VISIT for each of KVM's statistics of the vCPU. */
void vm_visit_statistics(struct vm *vm,
                         void (*visit)(const char *name, uint64_t value, void *context),
                         void *context);
