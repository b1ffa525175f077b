/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The guest of `pebsprobe verify`, driven by the command line. Each step that has something to
 * tell prints a line of JSON. Numbers are hexadecimal.
 *
 *   offer             what KVM offers
 *   write:MSR:VALUE   WRMSR in the guest          set:MSR:VALUE   KVM_SET_MSRS by the VMM
 *   read:MSR          RDMSR in the guest          reload:COUNTER:PERIOD   in the DS area
 *   deny:EVENT        a PMU event filter          loads:N   runs N loads, and examines the records
 *   scramble:SEED:N   N random writes by guest and VMM, with loads between them
 *   cpuid:LEAF        CPUID in the guest          reset   the VMM resets the vCPU, as QEMU does
 *   host-lbr, host-precise, host-pin:EVENT        perf events of the host
 *   host-count:EVENT:VALUE, host-join:EVENT       others, for its user space, and in one group
 *   host-misses:N     the host runs N loads and fetches that miss, and tells its events' counts
 *   misses:N          the guest runs the same     rdpmc:ECX, debug   RDPMC, a #DB in the guest
 *   host-off          disables those              host-meanwhile   they run while the vCPU sleeps
 *   cpu:N             moves this thread           thread   another thread takes the further steps
 *   poke:ADDRESS:VALUE   into the guest's memory  trace   what its Intel PT trace holds
 *   leaf:REGISTER:VALUE  what the VMM claims: 0 to 7 are leaf 0x14's, 8 is the address width,
 *                        and 9 the highest leaf
 *   wait              until a signal ends it
 *   get:MSR           KVM_GET_MSRS by the VMM     smm:N   N loads and CPUIDs in an SMI handler
 *   vcpu:N            this vCPU takes the further steps; the VMM gives a new one only its CPUID
 *   realtime          no ordinary task preempts   sleep:MILLISECONDS   the VMM does
 *   spin:N            N branches and no load      host-free:EVENT   counters left for the host
 *   race:N            N changes of counter 1, while another thread sets and lifts a filter
 *   statistics        KVM's for this vCPU         exits:N   the host's instructions for N VM exits
 *   time-exits:N      the same by the TSC, so that the host needs no event
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/macro.h"
#include "host-events.h"
#include "host/registers.h"
#include "trial/record.h"
#include "trial/vm.h"

#define MEMORY_SIZE (8 * MIB)
#define MAX_VCPUS 2
#define SMI_HANDLER 0x38000
#define SMM_SLOT (1 << 16)
#define EVTSEL_RING_0_ENABLED 0x420000
#define EVENT_BRANCHES 0xc4

static struct vm vm;

static int checked(int result, const char *what)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", what);
    return result;
}

static unsigned record_format(void)
{
    uint64_t capabilities = 0;

    vm_access_msr(&vm, vm.kvm, false, MSR_PERF_CAPABILITIES, &capabilities);
    return PERF_CAP_PEBS_FORMAT(capabilities);
}

static void reset(void)
{
    VM_IOCTL(&vm, vcpu, KVM_SET_REGS, (&(struct kvm_regs){ .rip = 0xfff0, .rflags = 2 }));
    vm_set_code_segment(&vm, 0xf000, 0xffff0000);
    vm_set_code_segment(&vm, 0, 0);
}

static void switch_vcpu(uint64_t id)
{
    static struct vm vcpus[MAX_VCPUS];
    static uint64_t current;

    if (id >= MAX_VCPUS)
        errx(EXIT_FAILURE, "too many vCPUs");
    vcpus[current] = vm;
    current = id;
    if (vcpus[id].run) {
        vm = vcpus[id];
        return;
    }

    AUTO_FREE struct kvm_cpuid2 *cpuid = vm_supported_cpuid(&vm);
    vm.vcpu = checked(ioctl(vm.fd, KVM_CREATE_VCPU, id), "KVM_CREATE_VCPU");
    vm.run = mmap(NULL, vm.run_size, PROT_READ | PROT_WRITE, MAP_SHARED, vm.vcpu, 0);
    if (vm.run == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    VM_IOCTL(&vm, vcpu, KVM_SET_CPUID2, cpuid);
    VM_IOCTL(&vm, vcpu, KVM_SET_MP_STATE, (&(struct kvm_mp_state){ KVM_MP_STATE_RUNNABLE }));
    vm_set_code_segment(&vm, 0, 0);
}

static void print_cpuid(uint64_t leaf)
{
    struct kvm_regs regs = { 0 };

    vm_execute(&vm, ROUTINE_CPUID, 0, &leaf);
    VM_IOCTL(&vm, vcpu, KVM_GET_REGS, &regs);
    printf("[%llu, %llu, %llu, %llu]\n", regs.rax, regs.rbx, regs.rcx, regs.rdx);
}

static void print_offer(void)
{
    AUTO_FREE struct kvm_cpuid2 *cpuid = vm_supported_cpuid(&vm);
    uint64_t capabilities = 0;

    vm_access_msr(&vm, vm.kvm, false, MSR_PERF_CAPABILITIES, &capabilities);
    printf("{\"capabilities\": %" PRIu64, capabilities);
    for (const struct kvm_cpuid_entry2 *leaf = cpuid->entries; leaf < cpuid->entries + cpuid->nent;
         leaf++)
        printf(", \"%x.%x\": [%u, %u, %u, %u]", leaf->function, leaf->index, leaf->eax, leaf->ebx,
               leaf->ecx, leaf->edx);
    puts("}");
}

static void claim_in_cpuid(uint64_t which, uint64_t value)
{
    static struct kvm_cpuid2 *cpuid;

    cpuid = cpuid ? cpuid : vm_supported_cpuid(&vm);
    for (struct kvm_cpuid_entry2 *leaf = cpuid->entries; leaf < cpuid->entries + cpuid->nent;
         leaf++) {
        uint32_t *registers[] = { &leaf->eax, &leaf->ebx, &leaf->ecx, &leaf->edx };

        if (which < 8 && leaf->function == 0x14 && leaf->index == which / 4)
            *registers[which % 4] = (uint32_t)value;
        else if (which >= 8 && leaf->function == (which == 8 ? 0x80000008 : 0))
            leaf->eax = (uint32_t)value;
    }
    VM_IOCTL(&vm, vcpu, KVM_SET_CPUID2, cpuid);
}

static void print_trace(void)
{
    struct trace_summary trace = vm_read_trace(&vm);

    printf("{\"taken\": %" PRIu64 ", \"records\": %" PRIu64 ", \"foreign\": %d}\n", trace.taken,
           trace.right_records, trace.malformed || trace.highest_address >= VM_CODE_END);
}

struct tally {
    uint64_t records, counters, groups, smallest, largest, foreign, branches;
};

static void examine_records(struct tally *tally)
{
    struct pebs_record record;
    struct pebs_buffer buffer = vm_take_records(&vm);

    while (pebs_record_next(&buffer, &record)) {
        tally->smallest =
            tally->records++ && tally->smallest < record.size ? tally->smallest : record.size;
        tally->largest = tally->largest > record.size ? tally->largest : record.size;
        tally->groups |= record.groups;
        tally->counters |= record.counters;
        tally->foreign += record.foreign;
        tally->branches += record.loop_branches;
    }
    if (buffer.count)
        errx(EXIT_FAILURE, "a record of the wrong size");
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
    vm_run(&vm, ROUTINE_LOADS, count);
    examine_records(tally);
}

static void run_loads_in_smm(uint64_t count, struct tally *tally)
{
    /* mov (%si), %ax; cpuid; dec %ebp; jnz to the start; rsm */
    static const unsigned char handler[] = { 0x8b, 0x04, 0x0f, 0xa2, 0x66,
                                             0x4d, 0x75, 0xf8, 0x0f, 0xaa };

    memcpy(vm.memory + SMI_HANDLER, handler, sizeof(handler));
    VM_IOCTL(&vm, fd, KVM_SET_USER_MEMORY_REGION,
             (&(struct kvm_userspace_memory_region){ .slot = SMM_SLOT,
                                                     .memory_size = vm.memory_size,
                                                     .userspace_addr = (uintptr_t)vm.memory }));
    VM_IOCTL(&vm, vcpu, KVM_SMI, NULL);
    vm_run(&vm, ROUTINE_FAULT, count);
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
        { 0x186, 0x4381d0, 1ULL << 34 },
        { 0x187, 0x4301cd, 1ULL << 34 },
        { 0x38d, 0, 0x111100003333 },
        { 0x38f, 1, 0x1000f00000007 },
        { 0x3f1, 0, 0xf00000007 },
        { 0x3f2, 0, 7 },
        { 0x3f2, 0, 0x1f00000f },
        { 0x3f6, 0, 3 },
        { 0x4c1, 0xffffffffff00, 0 },
        { 0x4c2, 0xffffffffff00, 0 },
        { 0x309, 0xffffffffff00, 0 },
        { 0x1d9, 0, 0x801 },
        { 0x14ce, 0, 0x7f0007 },
        { 0x14cf, 32, 0 },
        { 0x1a6, 0, 0x10007 },
        { 0x188, 0x4301b7, 0 },
        { 0x188, 0x43012a, 0 },
        { 0x30c, 0, 0 },
        { 0x329, 0, 0xff },
    };
    static const __typeof__(targets[0]) architectural[] = {
        { 0x1901, 0x4381d0, 0 },
        { 0x1905, 0x4301c4, 1ULL << 40 },
        { 0x1903, 0x80000000fffffe0d, 0x6002030000000000 },
        { 0x1907, 0xfffffe0d, 0xe002030000000000 },
        { 0x1983, 0xfffffe0d, 0xe002030000000000 },
        { 0x1900, 0xffffffffff00, 0 },
        { 0x1980, 0xffffffffff00, 0 },
        { 0x3e0, 0, 0x4000000000000007 },
    };
    struct tally tally = { 0 };

    for (unsigned i = 0; i < 12; i++)
        vm_set_reload(&vm, record_format(), i, 499);
    while (steps-- > 0) {
        __typeof__(targets[0]) *target = &targets[next_random(&seed) % ARRAY_SIZE(targets)];

        if (vm.has_arch_pebs && next_random(&seed) % 2)
            target = &architectural[next_random(&seed) % ARRAY_SIZE(architectural)];

        uint64_t value = target->always | (target->sometimes & next_random(&seed));

        if (next_random(&seed) % 8 == 0)
            value ^= 1ULL << next_random(&seed) % 64;
        if (next_random(&seed) % 2)
            vm_execute(&vm, ROUTINE_WRMSR, target->msr, &value);
        else
            vm_access_msr(&vm, vm.vcpu, true, (uint32_t)target->msr, &value);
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
    VM_IOCTL(&vm, fd, KVM_SET_PMU_EVENT_FILTER, &list);
}

static void become_realtime(void)
{
    checked(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }),
            "sched_setscheduler");
}

static void *set_and_lift_filter(void *done)
{
    become_realtime();
    for (unsigned n = 0; !__atomic_load_n((bool *)done, __ATOMIC_RELAXED); n++) {
        usleep(50 + n % 97);
        deny(n % 2 ? EVENT_BRANCHES : 0);
    }
    return NULL;
}

/* Each change of the rings takes a new perf event, and making one lets the other thread in. */
static void race_with_filter(uint64_t changes)
{
    bool done = false;
    pthread_t other;

    if (pthread_create(&other, NULL, set_and_lift_filter, &done) != 0)
        errx(EXIT_FAILURE, "no thread");
    while (changes-- > 0) {
        vm_wrmsr(&vm, MSR_EVTSEL0 + 1, EVENT_BRANCHES | EVTSEL_RING_0_ENABLED | changes % 2 << 16);
        vm_run(&vm, ROUTINE_RDPMC, 1);
    }
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    pthread_join(other, NULL);
}

static void print_statistic(const char *name, uint64_t value, void *separator)
{
    printf("%c\"%s\": %" PRIu64, *(char *)separator, name, value);
    *(char *)separator = ',';
}

static void print_statistics(void)
{
    vm_visit_statistics(&vm, print_statistic, &(char){ '{' });
    puts("}");
}

static void count_exit_cost(uint64_t exits)
{
    int counter = host_event_open((struct perf_event_attr){ .config = 0xc0, .exclude_guest = 1 });
    uint64_t before, after;

    vm_run(&vm, ROUTINE_EXITS, 10);
    checked((int)read(counter, &before, sizeof(before)), "read");
    vm_run(&vm, ROUTINE_EXITS, exits);
    checked((int)read(counter, &after, sizeof(after)), "read");
    printf("%f\n", (double)(after - before) / (double)exits);
}

static void time_exits(uint64_t exits)
{
    vm_run(&vm, ROUTINE_EXITS, 10);

    uint64_t before = __builtin_ia32_rdtsc();
    vm_run(&vm, ROUTINE_EXITS, exits);
    printf("%f\n", (double)(__builtin_ia32_rdtsc() - before) / (double)exits);
}

static void move_to_cpu(uint64_t cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    checked(sched_setaffinity(0, sizeof(only), &only), "sched_setaffinity");
}

static void host_step(const char *name, uint64_t first, uint64_t second)
{
    const struct perf_event_attr in_user_space = {
        .config = first, .config1 = second, .exclude_kernel = 1, .exclude_guest = 1
    };

    if (strcmp(name, "host-lbr") == 0) {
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
    } else if (strcmp(name, "host-count") == 0) {
        host_event_open(in_user_space);
    } else if (strcmp(name, "host-join") == 0) {
        host_event_join(in_user_space);
    } else if (strcmp(name, "host-misses") == 0) {
        host_events_count_misses(first);
    } else if (strcmp(name, "host-free") == 0) {
        printf("%u\n", host_free_counters(first));
    } else {
        errx(EXIT_FAILURE, "unknown step %s", name);
    }
}

static void vmm_step(const char *name, uint64_t first, uint64_t second)
{
    if (strcmp(name, "get") == 0) {
        if (vm_access_msr(&vm, vm.vcpu, false, (uint32_t)first, &second))
            printf("%" PRIu64 "\n", second);
        else
            puts("null");
    } else if (strcmp(name, "reset") == 0) {
        reset();
    } else if (strcmp(name, "vcpu") == 0) {
        switch_vcpu(first);
    } else if (strcmp(name, "cpu") == 0) {
        move_to_cpu(first);
    } else if (strcmp(name, "realtime") == 0) {
        become_realtime();
    } else if (strcmp(name, "sleep") == 0) {
        usleep((useconds_t)first * 1000);
    } else if (strcmp(name, "time-exits") == 0) {
        time_exits(first);
    } else if (strcmp(name, "race") == 0) {
        race_with_filter(first);
    } else {
        errx(EXIT_FAILURE, "unknown step %s", name);
    }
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
        puts(vm_execute(&vm, ROUTINE_WRMSR, first, &second) ? "true" : "false");
    } else if (strcmp(name, "set") == 0) {
        puts(vm_access_msr(&vm, vm.vcpu, true, (uint32_t)first, &second) ? "true" : "false");
    } else if (strcmp(name, "read") == 0 || strcmp(name, "rdpmc") == 0) {
        if (vm_execute(&vm, strcmp(name, "read") == 0 ? ROUTINE_RDMSR : ROUTINE_RDPMC, first,
                       &second))
            printf("%" PRIu64 "\n", second);
        else
            puts("null");
    } else if (strcmp(name, "reload") == 0) {
        vm_set_reload(&vm, record_format(), (unsigned)first, second);
    } else if (strcmp(name, "deny") == 0) {
        deny(first);
    } else if (strcmp(name, "loads") == 0) {
        run_loads(first, &tally);
        print_tally(&tally);
    } else if (strcmp(name, "smm") == 0) {
        run_loads_in_smm(first, &tally);
        print_tally(&tally);
    } else if (strcmp(name, "spin") == 0) {
        vm_run(&vm, ROUTINE_BRANCHES, first);
    } else if (strcmp(name, "misses") == 0) {
        vm_execute(&vm, ROUTINE_MISSES, first, &second);
    } else if (strcmp(name, "debug") == 0) {
        vm_execute(&vm, ROUTINE_DEBUG, 0, &second);
    } else if (strcmp(name, "scramble") == 0) {
        scramble(first, second);
    } else if (strncmp(name, "host-", 5) == 0) {
        host_step(name, first, second);
    } else if (strcmp(name, "wait") == 0) {
        puts("true");
        fflush(stdout);
        pause();
    } else if (strcmp(name, "cpuid") == 0) {
        print_cpuid(first);
    } else if (strcmp(name, "leaf") == 0) {
        claim_in_cpuid(first, second);
    } else if (strcmp(name, "poke") == 0) {
        memcpy(vm.memory + first, &second, sizeof(second));
    } else if (strcmp(name, "trace") == 0) {
        print_trace();
    } else if (strcmp(name, "statistics") == 0) {
        print_statistics();
    } else if (strcmp(name, "exits") == 0) {
        count_exit_cost(first);
    } else {
        vmm_step(name, first, second);
    }
}

static void *take_steps(void *words)
{
    pthread_t next;

    for (char **word = words; *word; word++) {
        if (strcmp(*word, "thread") != 0) {
            step(*word);
            if (vm.error)
                errx(EXIT_FAILURE, "%s: %s", vm.failed, strerror(vm.error));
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
    vm_create(&vm, MEMORY_SIZE);
    if (argc > 1)
        take_steps(argv + 1);
    return EXIT_SUCCESS;
}
