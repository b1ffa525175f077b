/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/vm.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "base/file.h"
#include "host/registers.h"

#define CPUID_ENTRIES_MAX 256
#define TSS_AT 0xfffbd000UL
#define VECTOR_DB 1
#define VECTOR_GP 13
#define PAGE_SHIFT 12
#define PEBS_INDEX_OFFSET 0x7fffff0
#define TOPA_END 1
#define TOPA_STOP 0x10
#define TOPA_128_KIB (5 << 6)

enum {
    DS_AT = VM_CODE_END,
    STACK_AT = 0x8000,
    BUFFER_AT = 0x10000
};

/* The words of the DS area. */
enum {
    DS_BASE = 4,
    DS_INDEX,
    DS_MAXIMUM,
    DS_THRESHOLD,
    DS_RELOAD
};

/*
 * The mediated PMU needs the kernel's APIC, with which HLT does not come back. This is the one port
 * whose OUT KVM completes before it does.
 */
#define STOP 0xe6, 0x7e
#define STOP_SIZE 2
#define LOAD 0x8b, 0x04                             /* mov (%si), %ax */
#define REPEAT(size) 0x66, 0x4d, 0x75, 252 - (size) /* dec %ebp; jnz over SIZE more bytes */

static const struct routine {
    enum vm_routine address;
    unsigned char code[16];
} routines[] = {
    { ROUTINE_WRMSR, { 0x0f, 0x30, STOP } },
    { ROUTINE_RDMSR, { 0x0f, 0x32, STOP } },
    { ROUTINE_FAULT, { STOP } },
    { ROUTINE_LOADS, { LOAD, REPEAT(2), STOP } },
    /* xor %eax, %eax; cpuid */
    { ROUTINE_EXITS, { 0x66, 0x31, 0xc0, 0x0f, 0xa2, REPEAT(5), STOP } },
    { ROUTINE_CPUID, { 0x0f, 0xa2, STOP } },
    { ROUTINE_RDPMC, { 0x0f, 0x33, STOP } },
    { ROUTINE_DEBUG, { 0xf1, STOP } },
    /* clflush (%si), which is the loop's own line; the load; mfence */
    { ROUTINE_MISSES, { 0x0f, 0xae, 0x3c, LOAD, 0x0f, 0xae, 0xf0, REPEAT(8), STOP } },
    { ROUTINE_BRANCHES, { REPEAT(0), STOP } },
};

static void fail(struct vm *vm, int error, const char *name)
{
    if (!vm->error) {
        vm->error = error;
        vm->failed = name;
    }
}

int vm_ioctl(struct vm *vm, int fd, unsigned long request, const void *argument, const char *name)
{
    int result = vm->error ? -1 : ioctl(fd, request, argument);

    if (result < 0)
        fail(vm, errno, name);
    return result;
}

static void *map(struct vm *vm, size_t size, int flags, int fd)
{
    void *memory = vm->error ? MAP_FAILED
                             : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, fd, 0);

    if (memory != MAP_FAILED)
        return memory;
    fail(vm, errno, "mmap");
    return NULL;
}

static uint64_t *ds_area(const struct vm *vm)
{
    return (uint64_t *)(vm->memory + DS_AT);
}

static void fill_memory(struct vm *vm)
{
    uint32_t *vectors = (uint32_t *)vm->memory;
    uint64_t *ds = ds_area(vm), *table = (uint64_t *)(vm->memory + VM_TRACE_TABLE);

    FOR_EACH(routine, routines)
        memcpy(vm->memory + routine->address, routine->code, sizeof(routine->code));
    vectors[VECTOR_DB] = vectors[VECTOR_GP] = ROUTINE_FAULT;
    ds[DS_BASE] = ds[DS_INDEX] = BUFFER_AT;
    ds[DS_MAXIMUM] = ds[DS_THRESHOLD] = vm->memory_size;
    table[0] = VM_TRACE | TOPA_128_KIB | TOPA_STOP;
    table[1] = VM_TRACE_TABLE | TOPA_END;
}

struct kvm_cpuid2 *vm_supported_cpuid(struct vm *vm)
{
    struct kvm_cpuid2 *list =
        calloc(1, sizeof(*list) + CPUID_ENTRIES_MAX * sizeof(list->entries[0]));

    if (list)
        list->nent = CPUID_ENTRIES_MAX;
    else
        fail(vm, ENOMEM, "calloc");
    VM_IOCTL(vm, kvm, KVM_GET_SUPPORTED_CPUID, list);
    return list;
}

void vm_set_code_segment(struct vm *vm, uint16_t selector, uint64_t base)
{
    struct kvm_sregs sregs = { 0 };

    VM_IOCTL(vm, vcpu, KVM_GET_SREGS, &sregs);
    sregs.cs.selector = selector;
    sregs.cs.base = base;
    VM_IOCTL(vm, vcpu, KVM_SET_SREGS, &sregs);
}

/* A vCPU starts with no more than stock KVM would give it. */
static void take_perf_capabilities(struct vm *vm)
{
    uint64_t offered = 0;

    if (vm_access_msr(vm, vm->kvm, false, MSR_PERF_CAPABILITIES, &offered))
        vm_access_msr(vm, vm->vcpu, true, MSR_PERF_CAPABILITIES, &offered);
    vm->has_arch_pebs = PERF_CAP_PEBS_FORMAT(offered) == PEBS_FORMAT_ARCHITECTURAL;
}

/* Its size is a power of two, so it is the upper half of the memory. */
static void place_arch_pebs_buffer(struct vm *vm)
{
    uint64_t half = vm->memory_size / 2, order = (uint64_t)__builtin_ctzll(half) - PAGE_SHIFT;

    vm_access_msr(vm, vm->vcpu, true, MSR_PEBS_BASE, &(uint64_t){ half | order });
}

void vm_create(struct vm *vm, size_t memory_size)
{
    *vm = (struct vm){ .kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC), .memory_size = memory_size };
    if (vm->kvm < 0)
        fail(vm, errno, "/dev/kvm");

    vm->fd = VM_IOCTL(vm, kvm, KVM_CREATE_VM, NULL);
    VM_IOCTL(vm, fd, KVM_SET_TSS_ADDR, (void *)TSS_AT);
    VM_IOCTL(vm, fd, KVM_ENABLE_CAP, (&(struct kvm_enable_cap){ .cap = KVM_CAP_SPLIT_IRQCHIP }));
    vm->memory = map(vm, memory_size, MAP_ANONYMOUS, -1);
    if (vm->memory)
        fill_memory(vm);
    VM_IOCTL(vm, fd, KVM_SET_USER_MEMORY_REGION,
             (&(struct kvm_userspace_memory_region){ .memory_size = memory_size,
                                                     .userspace_addr = (uintptr_t)vm->memory }));

    vm->vcpu = VM_IOCTL(vm, fd, KVM_CREATE_VCPU, NULL);
    vm->run_size = (size_t)VM_IOCTL(vm, kvm, KVM_GET_VCPU_MMAP_SIZE, NULL);
    vm->run = map(vm, vm->run_size, 0, vm->vcpu);

    AUTO_FREE struct kvm_cpuid2 *cpuid = vm_supported_cpuid(vm);
    VM_IOCTL(vm, vcpu, KVM_SET_CPUID2, cpuid);
    take_perf_capabilities(vm);
    vm_set_code_segment(vm, 0, 0);
    vm_access_msr(vm, vm->vcpu, true, MSR_DS_AREA, &(uint64_t){ DS_AT });
    if (vm->has_arch_pebs)
        place_arch_pebs_buffer(vm);
}

void vm_destroy(struct vm *vm)
{
    if (vm->has_time_limit)
        setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
    if (vm->run)
        munmap(vm->run, vm->run_size);
    close_descriptor(&vm->vcpu);
    close_descriptor(&vm->fd);
    close_descriptor(&vm->kvm);
    if (vm->memory)
        munmap(vm->memory, vm->memory_size);
}

/* A signal that stops the process interrupts it too. That is no failure, and uses no CPU time. */
static void run_until_stopped(struct vm *vm)
{
    struct itimerval left;

    while (!vm->error && ioctl(vm->vcpu, KVM_RUN, NULL) < 0) {
        if (errno != EINTR)
            fail(vm, errno, "KVM_RUN");
        else if (vm->has_time_limit && getitimer(ITIMER_PROF, &left) == 0 &&
                 !timerisset(&left.it_value))
            fail(vm, ETIMEDOUT, "KVM_RUN");
    }
    if (!vm->error && vm->run->exit_reason != KVM_EXIT_IO)
        fail(vm, EIO, "KVM_RUN");
}

static void ignore_signal(int number)
{
    (void)number;
}

void vm_limit_cpu_time(struct vm *vm, unsigned seconds)
{
    sigaction(SIGPROF, &(struct sigaction){ .sa_handler = ignore_signal, .sa_flags = SA_RESTART },
              NULL);
    vm->has_time_limit =
        setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL) == 0;
}

bool vm_execute(struct vm *vm, enum vm_routine routine, uint64_t argument, uint64_t *value)
{
    struct kvm_regs regs = { .rip = routine,
                             .rsp = STACK_AT,
                             .rflags = 2,
                             .rcx = argument,
                             .rax = (uint32_t)*value,
                             .rdx = *value >> 32,
                             .rsi = routine == ROUTINE_MISSES ? ROUTINE_MISSES : VM_DATA,
                             .rbp = argument };

    VM_IOCTL(vm, vcpu, KVM_SET_REGS, &regs);
    run_until_stopped(vm);
    VM_IOCTL(vm, vcpu, KVM_GET_REGS, &regs);
    *value = regs.rdx << 32 | (uint32_t)regs.rax;
    return !vm->error && regs.rip != ROUTINE_FAULT + STOP_SIZE;
}

void vm_run(struct vm *vm, enum vm_routine loop, uint64_t count)
{
    vm_execute(vm, loop, count, &(uint64_t){ 0 });
}

bool vm_wrmsr(struct vm *vm, uint32_t index, uint64_t value)
{
    return vm_execute(vm, ROUTINE_WRMSR, index, &value);
}

bool vm_rdmsr(struct vm *vm, uint32_t index, uint64_t *value)
{
    *value = 0;
    return vm_execute(vm, ROUTINE_RDMSR, index, value);
}

bool vm_access_msr(struct vm *vm, int fd, bool write, uint32_t index, uint64_t *value)
{
    union {
        struct kvm_msrs list;
        char room[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
    } msrs = { .room = { 0 } };

    msrs.list.nmsrs = 1;
    msrs.list.entries[0] = (struct kvm_msr_entry){ .index = index, .data = *value };
    int count = vm_ioctl(vm, fd, write ? KVM_SET_MSRS : KVM_GET_MSRS, &msrs,
                         write ? "KVM_SET_MSRS" : "KVM_GET_MSRS");
    *value = msrs.list.entries[0].data;
    return count == 1;
}

/* From format 5 on, the DS area has room for 32 general counters before the fixed ones. */
void vm_set_reload(struct vm *vm, unsigned format, unsigned counter, uint64_t period)
{
    unsigned slot =
        counter < FIRST_FIXED_COUNTER || format >= 5 ? counter : counter - FIRST_FIXED_COUNTER + 8;

    if (vm->memory)
        ds_area(vm)[DS_RELOAD + slot] = -period & COUNTER_MASK;
}

struct pebs_buffer vm_take_records(struct vm *vm)
{
    uint64_t start = vm->has_arch_pebs ? vm->memory_size / 2 : BUFFER_AT, end = 0;

    if (vm->error)
        return (struct pebs_buffer){ 0 };

    if (vm->has_arch_pebs) {
        vm_access_msr(vm, vm->vcpu, false, MSR_PEBS_INDEX, &end);
        vm_access_msr(vm, vm->vcpu, true, MSR_PEBS_INDEX, &(uint64_t){ 0 });
        end = start + (end & PEBS_INDEX_OFFSET);
    } else {
        end = ds_area(vm)[DS_INDEX];
        ds_area(vm)[DS_INDEX] = start;
    }
    return (struct pebs_buffer){
        .words = (const uint64_t *)(vm->memory + start),
        .count = end >= start && end <= vm->memory_size ? (end - start) / sizeof(uint64_t) : 0,
        .architectural = vm->has_arch_pebs,
    };
}

struct trace_summary vm_read_trace(struct vm *vm)
{
    uint64_t position;

    if (!vm_rdmsr(vm, MSR_PT_OUTPUT_POSITION, &position) || position >> 32 > VM_TRACE_SIZE)
        return (struct trace_summary){ .malformed = true };
    return trace_summarize(vm->memory + VM_TRACE, position >> 32, ROUTINE_LOADS);
}

void vm_visit_statistics(struct vm *vm,
                         void (*visit)(const char *name, uint64_t value, void *context),
                         void *context)
{
    /* Linux before 5.14 has none. */
    AUTO_CLOSE int fd = vm->error ? -1 : ioctl(vm->vcpu, KVM_GET_STATS_FD, NULL);
    AUTO_BUFFER file = { 0 };

    if (fd < 0 || file_read_descriptor(fd, &file) < 0)
        return;

    const struct kvm_stats_header *header = (const void *)file.data;
    for (size_t i = 0; i < header->num_desc; i++) {
        const struct kvm_stats_desc *item = (const void *)(file.data + header->desc_offset +
                                                           i * (sizeof(*item) + header->name_size));

        visit(item->name, *(const uint64_t *)(file.data + header->data_offset + item->offset),
              context);
    }
}
