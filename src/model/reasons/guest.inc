/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The guest's configuration */

REASON(NOT_KVM, "guest-not-kvm",
       "The guest does not run under KVM on x86.",
       "Use <domain type='kvm'>, or QEMU's -accel kvm.",
       "Emulated CPUs, QEMU's TCG among them, have no PMU.")
REASON(CONFIDENTIAL, "guest-confidential",
       "A confidential guest gets no virtual PMU.",
       "Remove <launchSecurity>, or do without PEBS.",
       "KVM gives a TDX guest no PMU, and SEV runs on CPUs without PEBS.")
REASON(PMU_OFF, "guest-pmu-off",
       "The guest's PMU is switched off.",
       "Remove <pmu state='off'/>, or pmu=off.",
       "An explicit choice is never overwritten. Some owners turn the PMU off to save latency.")
REASON(PMU_ARGUMENT, "guest-pmu-argument",
       "A QEMU argument leaves the guest without a working PMU.",
       "Remove that setting.",
       "A guest finds its PMU in CPUID leaf 0xA, and gets its interrupts from KVM's own APIC.")
REASON(LBR_FORMAT, "guest-lbr-format",
       "The guest asks for an LBR format that this host does not offer.",
       "Remove lbr-fmt from -cpu; a guest with PEBS gets the host's LBR without it.",
       "QEMU does not start with a format other than KVM's. Format 0 means no LBR.")
REASON(FEATURE_OFF, "guest-feature-off",
       "A CPU feature that the request needs is disabled.",
       "Stop disabling it; PEBS needs ds, dtes64 and pdcm.",
       "Without pdcm a guest cannot learn the record format. Without ds or dtes64, KVM rejects "
       "that format and QEMU aborts.")
REASON(CPU_MODEL, "guest-cpu-model",
       "The guest names a CPU other than the host's.",
       "Use <cpu mode='host-passthrough'>, or -cpu host.",
       "A guest's Linux picks its tables of events by the CPU's model number, so with another "
       "CPU's it counts the wrong events. KVM also gives PEBS and LBR only to a guest with the "
       "host's number. A model of the host's generation will do; another one is your choice, and "
       "stands.")
REASON(QEMU_OVERRIDE, "guest-qemu-override",
       "Extra QEMU arguments override the CPU or the memory lock.",
       "Remove the argument, or add to it what it lacks.",
       "Arguments in <qemu:commandline> come last and win, so the rest of the XML no longer "
       "says what the guest gets.")
REASON(VIRTIO_MEM, "guest-virtio-mem",
       "The guest has virtio-mem, which cannot be locked.",
       "Use DIMM hotplug in its place.",
       "QEMU refuses virtio-mem together with mem-lock=on, and pebsprobe gives PEBS only with "
       "locked memory.")
REASON(SAVEABLE, "guest-saveable",
       "The guest could be saved or migrated, which would lose its PEBS registers.",
       "Keep invtsc on, and the TSC frequency unset.",
       "The stock QEMU neither saves nor migrates the PEBS registers, and a restored guest "
       "oopses when it next samples. What prevents that is invtsc, which blocks saving and live "
       "migration unless the TSC frequency is fixed. pebsprobe's QEMU has no such limit, and no "
       "setting of the policy lifts it.")
REASON(OTHER_EMULATOR, "guest-emulator",
       "The guest does not run pebsprobe's QEMU.",
       "Remove <emulator>, or name /usr/bin/qemu-system-x86_64-pebs.",
       "Only the distribution's default emulator for x86-64 is replaced, and only where the policy "
       "does not say qemu='stock'.")
REASON(NOT_MIGRATABLE, "guest-not-migratable",
       "The guest has invtsc, with which QEMU neither saves nor moves it.",
       "Remove migratable='off' and the invtsc feature, or fix the TSC frequency.",
       "migratable='off' brings invtsc along. pebsprobe's QEMU gives PEBS without either.")
REASON(NOT_LOCKED, "lock-missing",
       "The guest's memory is not locked.",
       "Add <memoryBacking><locked/></memoryBacking>, or QEMU's -overcommit mem-lock=on.",
       "pebsprobe gives PEBS only with locked memory. On Ice Lake and later that is this "
       "product's rule, not the CPU's: it keeps swapping away from the guest's PEBS buffer. "
       "Locking memory does not make PEBS safe on Skylake.")
REASON(LOCK_EXCEEDS_HOST, "lock-exceeds-host",
       "The memory to lock is more than the host has.",
       "Give the guest less memory, or use a larger host.",
       "The lock covers the guest's memory and about 400 MiB of QEMU's own. It is held against "
       "the host's total memory, since free memory changes by the minute.")
REASON(LOCK_EXCEEDS_REST, "lock-exceeds-rest",
       "The memory to lock does not fit beside what the host has locked already.",
       "Stop another guest with locked memory, or give this one less.",
       "Locked pages and the pool of huge pages cannot be reclaimed. A start that does not fit "
       "beside them would end in the OOM killer.")
REASON(LOCK_EXCEEDS_POLICY, "lock-exceeds-policy",
       "The memory to lock is more than the policy's lock-limit leaves for this guest.",
       "Stop another guest of the same rule, give this one less memory, or raise the limit.",
       "A rule's lock-limit holds for all its running domains together. Each counts with its "
       "memory and about 400 MiB of QEMU's own.")
REASON(MEMORY_UNKNOWN, "lock-size-unknown",
       "The size of the lock is not known, since a file given to -readconfig may set it.",
       "Give the memory size with -m.",
       "pebsprobe does not read such files, so it cannot tell whether the lock fits the host.")
REASON(LOCK_EXCEEDS_LIMIT, "lock-exceeds-limit",
       "The memory to lock is more than the guest's limit allows.",
       "Raise <hard_limit> in <memtune>, or remove it; without libvirt, raise 'ulimit -l'.",
       "libvirt makes hard_limit QEMU's limit on locked memory, which Linux holds against address "
       "space. QEMU needs 2 GiB of that beyond the guest's memory, and 72 MiB for each vCPU, or it "
       "can abort under load. pebsprobe never adds a hard_limit.")
REASON(PERF_EVENTS, "guest-perf-events",
       "The hardware events in the domain's <perf> take counters that the guest then lacks.",
       "Turn those events off while you profile in the guest.",
       "libvirt opens them on QEMU's threads. On stock KVM they can also displace a precise "
       "event of the guest's, which then takes no samples. This is predicted from the source.")
REASON(MISSPELLED, "request-misspelled",
       "A request is written in a way that libvirt would not keep.",
       "Write each request once, inside <cpu>, like <feature policy='require' name='pebs'/>. "
       "If you can only add QEMU arguments, add '-pebsprobe pebs' in its place.",
       "The name is that of a capability, as 'pebsprobe host' lists them. "
       "The policy is one of require, force, optional, disable and forbid. The feature is also "
       "understood directly under <domain> or <features>, as is <pebs/> under <features>.")
REASON(REPEATED, "element-repeated",
       "The domain repeats an element that PEBS depends on.",
       "Merge the two, or remove one.",
       "libvirt's schema allows only one, and the record could restore only one.")
REASON(RECORD_INVALID, "record-invalid",
       "The pebsprobe record in the domain's <metadata> cannot be read.",
       "Add <feature name='pebs'/> to <cpu> to replace it, or upgrade pebsprobe.",
       "The record was edited, or written by a newer release. An explicit feature overrides "
       "it; what the old record had changed then stays as it is.")
REASON(NO_MACHINE, "qemu-no-machine-type",
       "The host's QEMU for this guest lacks the guest's machine type.",
       "Give the host a QEMU that has it, and run pebsprobe-build-qemu again; or choose a type "
       "that it has.",
       "A QEMU has the machine types of its own release and of recent ones. Ours stays at the "
       "release that it was built from. Where it lacks the type, a define uses the stock QEMU.")
REASON(MACHINE_UNKNOWN, "qemu-machine-type-unknown",
       "pebsprobe's QEMU is not known to have the guest's machine type.",
       "Use one of upstream's machine types, such as q35.",
       "pebsprobe tells the machine types from QEMU's version, which says nothing of those that a "
       "vendor adds. A define then uses the stock QEMU.")
REASON(KVMCLOCK, "guest-kvmclock",
       "The guest has kvm-clock, so a trace of several tasks is given to the wrong ones.",
       "Put <timer name='kvmclock' present='no'/> in its <clock>, or kvmclock=off in its -cpu.",
       "perf tells the tasks in a trace apart by the TSC, and Linux offers it that only if it does "
       "not keep time by kvm-clock. A request for pt hides kvm-clock unless the domain asks for it.")
REASON(POOL_UNKNOWN, "guest-pool-unknown",
       "The running guest has no note of the pool that it booted in.",
       "Choose a host of its present host's pool, as 'pebsprobe fleet' lists them.",
       "The note is written just after a start, and only for the guests of qemu:///system. QEMU "
       "still refuses a bad move by itself.")
