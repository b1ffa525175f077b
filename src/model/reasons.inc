/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* REASON(code, id, one sentence, the fix, the explanation). An id is never renamed or removed. */

/* The silicon */

REASON(NOT_INTEL, "not-intel",
       "This is not an Intel CPU.",
       "Run the guest on an Ice Lake or later Xeon.",
       "PEBS, LBR and PT are Intel's. AMD's counterpart to PEBS is IBS, which perf can use on "
       "the host.")
REASON(NESTED, "nested-host",
       "This host is itself a virtual machine.",
       "Run the guest on a bare-metal host.",
       "KVM caps a virtual PMU at version 2, and Linux assumes that such a PMU cannot keep host "
       "and guest records apart. It then forces a guest's PEBS off, although KVM may still "
       "advertise it.")
REASON(NO_VMX, "no-vmx",
       "The CPU does not report VT-x, which KVM needs.",
       "Enable virtualization in the firmware, or use another host.",
       "CPUID leaf 1 has the VMX bit clear.")
REASON(NO_PMU, "no-pmu",
       "The CPU reports no performance counters.",
       "Use a bare-metal host, or have its hypervisor pass on a PMU.",
       "CPUID leaf 0xA shows no architectural PMU, so KVM has nothing to share with a guest.")
REASON(NO_PEBS, "cpu-no-pebs",
       "The CPU reports no PEBS.",
       "Run the guest on an Ice Lake or later Xeon.",
       "PEBS needs the CPUID bits DS and DTES64, and bit 12 of IA32_MISC_ENABLE clear.")
REASON(SKYLAKE_CLASS, "skylake-class",
       "The CPU's PEBS is not EPT-friendly, so a guest using it can lock up the host.",
       "Run the guest on an Ice Lake or later Xeon. Locking its memory does not help.",
       "On Skylake, on older CPUs and on client parts such as Ice Lake and Tiger Lake, writing "
       "a PEBS record must not cause an EPT violation. Locked memory fills the host's page "
       "tables but not the EPT, which KVM fills lazily and empties for many reasons. A hostile "
       "guest can also aim its buffer at an address with no memory behind it, which no host "
       "can prevent. Plain sampling, and LBR where KVM offers it, remain safe.")
REASON(ARCH_PEBS, "arch-pebs",
       "The CPU has architectural PEBS (format 15), which KVM cannot give a guest.",
       "Use a Xeon from Ice Lake to Granite Rapids, or sample from the host.",
       "Architectural PEBS replaces the DS area. KVM has no code for it as of Linux 7.2, yet "
       "can advertise PEBS on such a CPU.")
REASON(NO_ISOLATION, "no-pebs-isolation",
       "The PMU cannot keep host and guest PEBS apart.",
       "Run the guest on a bare-metal Ice Lake or later Xeon.",
       "With a PMU of version 4 or lower, Linux forces a guest's PEBS_ENABLE to zero in "
       "intel_guest_get_msrs(), although KVM still advertises PEBS.")
REASON(HYBRID, "hybrid-cpu",
       "KVM has no working virtual PMU on a CPU with two kinds of core.",
       "Use a CPU with one kind of core; pinning the guest does not help.",
       "Since Linux 6.1.13 KVM turns its PMU off when CPUID has the hybrid bit. That bit can "
       "stay set when the firmware disables the efficiency cores.")
REASON(ARCH_LBR, "arch-lbr",
       "The CPU has architectural LBR, which this KVM does not give a guest.",
       "Record branches on the host, or give the host pebsprobe-kvm-dkms with full_pmu=1.",
       "Stock KVM passes on only the older, model-specific LBR, so its guests on Sapphire Rapids "
       "and later have none. BOLT can work without LBR, from plain samples or by instrumentation.")
REASON(NO_PT, "cpu-no-pt",
       "The CPU has no Intel PT.",
       "Use a CPU with Intel PT.",
       "CPUID leaf 7 has the PT bit clear.")
REASON(NO_PEBS_VIA_PT, "cpu-no-pebs-via-pt",
       "The CPU cannot send PEBS records to Intel PT.",
       "Use ordinary PEBS, or a CPU with small cores only, such as Sierra Forest.",
       "Bit 16 of IA32_PERF_CAPABILITIES announces PEBS output to PT. Linux does not use it on "
       "hybrid CPUs.")

/* The kernel and KVM */

REASON(KERNEL_TOO_OLD, "kernel-too-old",
       "The host's kernel is too old to offer this on this CPU.",
       "Upgrade the host's kernel; an up-to-date Linux 6.12 will do.",
       "Guest LBR came in Linux 5.12, and guest PEBS in 6.0 for Ice Lake servers. Sapphire "
       "Rapids and later need 6.3, and no 6.1.y has them. Debian 12 ships 6.12 beside its "
       "default kernel.")
REASON(PMU_DISABLED, "kvm-pmu-disabled",
       "KVM's virtual PMU is off.",
       "Load kvm with enable_pmu=1; if it stays off, the host's own perf has no counters.",
       "The parameter is /sys/module/kvm/parameters/enable_pmu. KVM also clears it by itself "
       "when the host has no usable counters. Changing it means stopping all guests and "
       "reloading the KVM modules.")
REASON(MEDIATED_PMU, "kvm-mediated-pmu",
       "KVM's mediated PMU is on, and it has neither PEBS nor LBR.",
       "Load kvm_intel with enable_mediated_pmu=0.",
       "The mediated PMU of Linux 7.0 hands the counters to the guest directly. It is one "
       "switch for the whole host.")
REASON(EPT_OFF, "ept-disabled",
       "EPT is off, and guest PEBS is unsafe without it.",
       "Load kvm_intel with ept=1.",
       "The CPU writes PEBS records through the guest's page tables, and can retry a write only "
       "after an EPT violation. KVM does not check for EPT, and offers PEBS on shadow page "
       "tables too.")
REASON(ADAPTIVE_LEAK, "kvm-adaptive-leak",
       "This kernel lets a PEBS guest read the host's branch records (CVE-2024-26992).",
       "Upgrade the host to Linux 6.1.88, 6.6.29, 6.8.8, 6.9 or later.",
       "Unfixed kernels offer adaptive PEBS, whose records can hold the host's LBR entries and "
       "so its kernel addresses. Any guest with migratable='off' gets it. A guest that was "
       "started with it cannot count on moving to a fixed host.")
REASON(KVM_NO_PEBS, "kvm-no-pebs",
       "KVM does not offer PEBS on this host.",
       "Try a newer host kernel, or use an Ice Lake or later Xeon.",
       "KVM offers PEBS only where the host's perf driver knows the CPU to be EPT-friendly: by "
       "its model, or by record format 5 or 6.")
REASON(NO_ADAPTIVE, "kvm-no-adaptive",
       "KVM does not offer adaptive PEBS.",
       "Use an event that needs none, such as cpu/event=0xd0,umask=0x81/pp; or on the host, "
       "pebsprobe-kvm-dkms with full_pmu=1.",
       "Linux turned adaptive PEBS off for guests in 2024 (CVE-2024-26992). Without it a guest "
       "is refused cycles:pp, gets no samples from instructions:ppp, and its records hold no "
       "data addresses or registers. Events 0xd0 to 0xd4 work, and from Sapphire Rapids on so "
       "does instructions:pp.")
REASON(NO_LOAD_LATENCY, "kvm-no-load-latency",
       "KVM does not emulate the load-latency register.",
       "Run perf mem on the host, or give the host pebsprobe-kvm-dkms with full_pmu=1.",
       "perf mem and perf c2c need MSR 0x3F6 as well as adaptive PEBS. In a guest their event "
       "fails with ENXIO.")
REASON(NO_OFFCORE, "kvm-no-offcore",
       "KVM does not offer off-core response events.",
       "Count them on the host, or give the host pebsprobe-kvm-dkms with full_pmu=1.",
       "The OCR events, and LLC-loads in perf stat -d, need MSR 0x1A6 or 0x1A7. In a guest "
       "without them they are 'not supported'. The modules know these registers on the Xeons from "
       "Ice Lake to Granite Rapids, and on Sierra Forest.")
REASON(NO_FRONTEND, "kvm-no-frontend",
       "KVM does not offer front-end events.",
       "Count them on the host, or give the host pebsprobe-kvm-dkms with full_pmu=1.",
       "The FRONTEND_RETIRED events need MSR 0x3F7. In a guest without it they are 'not "
       "supported'. The Xeons from Ice Lake to Granite Rapids have it, and Sierra Forest does not.")
REASON(NO_TOPDOWN, "kvm-no-topdown",
       "KVM does not offer the top-down metrics.",
       "Run perf stat --topdown on the host, or give the host pebsprobe-kvm-dkms with full_pmu=1.",
       "perf stat --topdown and the TMA metrics need a fourth fixed counter and MSR 0x329, which "
       "stock KVM hides. Large cores have them from Ice Lake on, and Sierra Forest does not.")
REASON(KVM_NO_LBR, "kvm-no-lbr",
       "KVM does not offer LBR on this host.",
       "Record branches on the host, or use a CPU from Haswell to Ice Lake.",
       "KVM passes on LBR when the host's perf driver has it, and in recent kernels only with "
       "call-stack support.")
REASON(LBR_TRADED, "kvm-lbr-traded",
       "With adaptive PEBS on, version 1 of pebsprobe's KVM modules offers no LBR.",
       "Upgrade pebsprobe-kvm-dkms and reload KVM, or load kvm_intel with adaptive_pebs=0.",
       "A guest with both would ask for branch records inside its PEBS records, where they "
       "could be the host's.")
REASON(KVM_NO_PT, "kvm-no-pt",
       "KVM does not offer Intel PT.",
       "Trace the guest from the host with perf kvm, or give the host pebsprobe-kvm-dkms with "
       "guest_pt=1.",
       "Stock KVM's own mode for it, pt_mode=1, is built only with CONFIG_BROKEN. The modules need "
       "EPT, and a CPU that can send a trace through it, as those from Ice Lake on can.")
REASON(KVM_NO_PEBS_VIA_PT, "kvm-no-pebs-via-pt",
       "KVM does not send a guest's PEBS records to Intel PT.",
       "Use ordinary PEBS in the guest; or on a Sierra Forest host, pebsprobe-kvm-dkms with "
       "full_pmu=1 and guest_pt=1.",
       "Stock Linux has it for hosts only. Of the CPUs that can give a guest PEBS, Sierra Forest and "
       "Grand Ridge have it, and the Xeons with large cores do not.")

/* QEMU */

REASON(NO_QEMU, "qemu-no-pebs",
       "pebsprobe's QEMU is not installed, and the stock one cannot save or move PEBS.",
       "Install pebsprobe-qemu-builder, and run pebsprobe-build-qemu.",
       "The package pebsprobe-qemu is a second binary, built from the source of the installed "
       "QEMU. With it a guest with PEBS keeps its CPU model, and is saved and moved like any other.")
REASON(QEMU_OUTDATED, "qemu-outdated",
       "pebsprobe's QEMU is older than the distribution's, and may lack its security fixes.",
       "Run pebsprobe-build-qemu, and then restart or move the guests that have PEBS.",
       "An update of the distribution's QEMU does not rebuild the second binary.")

/* What is not known */

REASON(KVM_UNREAD, "kvm-not-asked",
       "KVM could not be asked.",
       "Load KVM, and run pebsprobe as root or as a member of the kvm group.",
       "Only KVM's own answer counts as measured. Without it pebsprobe can at best predict, and "
       "no guest is started with PEBS on a prediction.")
REASON(FACT_UNREAD, "fact-unread",
       "A fact that the answer rests on could not be read.",
       "Run 'pebsprobe capture' as root on the host itself, and see its 'unread' part.",
       "What cannot be read never becomes a yes or a no.")
REASON(KERNEL_UNKNOWN, "kernel-unknown",
       "The answer depends on the host's kernel.",
       "Name one with --kernel RELEASE.",
       "A CPUID dump describes the silicon only. With a kernel release pebsprobe predicts what "
       "KVM would offer at its default settings.")
REASON(VENDOR_KERNEL, "kernel-from-vendor",
       "This kernel's vendor backports, so its number does not tell what it can do.",
       "Run pebsprobe on a host with that kernel.",
       "RHEL, SLES, Ubuntu and others add features and fixes without changing the release number.")
REASON(FORMAT_UNKNOWN, "pebs-format-unknown",
       "The answer depends on the CPU's PEBS record format, which is not known.",
       "Run pebsprobe on such a host, as root and with the msr module loaded.",
       "For CPUs that it does not list by model, Linux offers guest PEBS with record format 5 "
       "or 6. The format is in IA32_PERF_CAPABILITIES, which most dumps leave out.")

/* Warnings about the host */

REASON(NMI_WATCHDOG, "nmi-watchdog",
       "The host's NMI watchdog holds a counter, which can cost guests their samples.",
       "Run 'sysctl kernel.nmi_watchdog=0', or install the current pebsprobe-kvm-dkms.",
       "The watchdog displaces a guest's cycles event. If perf then puts a guest's PEBS event "
       "on a counter with another index, KVM switches that counter off without a word.")
REASON(LBR_LEAK, "kvm-lbr-leak",
       "A guest with LBR can read the host's branch addresses while the host records branches.",
       "Install the current pebsprobe-kvm-dkms; until then, record no branches on the CPUs that "
       "run untrusted guests with LBR.",
       "Stock KVM shows a guest the LBR registers without making sure that the host's branches "
       "are gone from them. A guest with PEBS has LBR too where KVM offers it. This has been seen "
       "on an emulated host only, and no report of it has been found upstream.")
REASON(STATE_KEPT, "kvm-keeps-pmu-state",
       "This KVM leaves a guest's PEBS enabled across a reset, which spoils its later profiles.",
       "Install the current pebsprobe-kvm-dkms; until then, power a guest off instead of "
       "resetting it while it records.",
       "Neither stock KVM nor QEMU clears the PEBS registers when a guest is reset, and Linux "
       "takes them to be clear at boot. Ordinary sampling can then give nothing. In such a "
       "guest, selftest reports pmu-state-stale.")
REASON(BELOW_PEBS_FORCED_ON, "kernel-cve-2025-37936",
       "By its number, this kernel can enable PEBS in a guest that has it off.",
       "Upgrade to Linux 6.1.138, 6.6.90, 6.12.28, 6.14.6 or later.",
       "This is CVE-2025-37936. A release number only suggests it: the distribution may have "
       "backported the fix.")
REASON(BELOW_GUEST_MSRS, "kernel-guest-msrs",
       "By its number, this kernel can leave PEBS bits stuck on while the host profiles.",
       "Upgrade to Linux 6.1.189 or 6.12.112.",
       "Those releases rework intel_guest_get_msrs(). A release number only suggests the fault: "
       "the distribution may have backported the fix.")
REASON(BELOW_DRAIN_REENTRY, "kernel-cve-2026-97960",
       "By its number, this kernel can re-enter its PEBS buffer drain.",
       "Upgrade to Linux 6.12.114.",
       "This is CVE-2026-97960, which is not specific to KVM. A release number only suggests "
       "it: the distribution may have backported the fix.")
REASON(PATCH_ASSUMED, "kernel-patch-assumed",
       "The release does not give the patch level, so an up-to-date kernel is assumed.",
       "Give the upstream number in full, such as 6.1.140.",
       "Early releases of the 6.1, 6.6 and 6.8 series have CVE-2024-26992, which makes a host "
       "unsafe.")
REASON(FORMAT_ASSUMED, "pebs-format-assumed",
       "The prediction assumes a PEBS record format that has not been confirmed for this CPU.",
       "Run pebsprobe on such a host before you rely on it.",
       "Linux decides by record format for this model, and the format could not be read.")
REASON(FEW_EVENTS, "few-pebs-events",
       "Without adaptive PEBS, a Linux guest has no precise event on this CPU.",
       "Give the host pebsprobe-kvm-dkms with full_pmu=1, or use a Xeon with performance cores.",
       "On Sierra Forest and Grand Ridge, Linux lists only the latency events for basic PEBS, "
       "and those need a register that KVM does not emulate.")
REASON(SHORT_PERIOD, "kvm-short-period",
       "On this CPU, stock KVM can stop a guest's PEBS counter without a word.",
       "Install pebsprobe-kvm-dkms; until then, distrust a guest's profile that ends early.",
       "KVM asks perf for the highest precision on the first counter, where Sapphire Rapids "
       "allows no period below 128. A counter that is reprogrammed that close to its overflow "
       "stops for good.")
REASON(EXPERIMENTAL, "adaptive-experimental",
       "Adaptive PEBS comes from pebsprobe's KVM modules, which have not run on silicon.",
       "Keep it to hosts where a crash can be borne, or load kvm_intel without full_pmu and "
       "adaptive_pebs.",
       "The modules have been tested on an emulated host only.")
REASON(PEBS_OUTPUT_KEPT, "pebs-output-kept",
       "While the NMI watchdog is on, Linux keeps to the kind of PEBS output that was used first, "
       "PT or memory.",
       "Run 'sysctl kernel.nmi_watchdog=0' before using PEBS output to PT.",
       "Linux 6.12 forgets a CPU's kind of output only when the CPU has no event at all, and the "
       "watchdog is one. Events of the other kind then open and take no samples. To the host, all of "
       "a guest's PEBS is of the memory kind, so one use of output to PT on the host stops it.")
REASON(PT_SHARED, "kvm-pt-shared",
       "Guests are offered Intel PT by experimental code, and a host-passthrough guest takes it "
       "unasked.",
       "Give <feature policy='disable' name='pt'/> to the guests that should not trace.",
       "While any guest traces, the host cannot trace whole CPUs or that vCPU's thread, and perf "
       "says that the device is busy. The host can still trace its other tasks.")
REASON(PT_BROKEN, "kvm-pt-broken",
       "KVM offers Intel PT through a mode that Linux has since marked broken.",
       "Load kvm_intel with pt_mode=0, and trace from the host.",
       "Current kernels only build pt_mode=1 with CONFIG_BROKEN.")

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
       "KVM gives PEBS and LBR only to a guest with the host's model number, and QEMU passes "
       "them on only with the host's own CPU. A model of the host's generation is replaced by "
       "that; another one is your choice, and stands.")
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
       "Install pebsprobe-qemu; or keep invtsc on and the TSC frequency unset; or set "
       "saving='allow' in the policy.",
       "QEMU neither saves nor migrates the PEBS registers, and a restored guest oopses when it "
       "next samples. What prevents that is invtsc, which blocks saving and live migration "
       "unless the TSC frequency is fixed.")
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
REASON(MISSPELLED, "request-misspelled",
       "A request is written in a way that libvirt would not keep.",
       "Write each request once, inside <cpu>, like <feature policy='require' name='pebs'/>.",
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

/* Proxmox and KubeVirt */

REASON(SETTINGS_CHANGED, "proxmox-settings-changed",
       "The VM's CPU or balloon settings have changed since its args: line was made.",
       "Make the line again with 'pebsprobe proxmox', or remove it.",
       "QEMU uses only the last -cpu, so the one in args: repeats Proxmox's own flags. Once those "
       "have changed, the old line would undo the change without a word.")
REASON(NODE_CAPTURE_MISSING, "node-capture-missing",
       "The hook has no capture of its node.",
       "Run pebsprobed with --capture on the node, and give the sidecar that folder as its pvc.",
       "A KubeVirt sidecar cannot open /dev/kvm, so the node's daemon asks KVM on its behalf.")
REASON(NODE_CAPTURE_STALE, "node-capture-stale",
       "The capture of the node is not current.",
       "Start pebsprobed on the node, and mount the node's own /run/pebsprobe in the sidecar.",
       "The daemon writes the capture every ten seconds. One that is older than 30 seconds, or "
       "that is of another boot, may describe a KVM that is no longer loaded.")
REASON(CANNOT_LOCK, "kubevirt-cannot-lock",
       "KubeVirt would not let this VM lock its memory.",
       "Set spec.domain.memory.reservedOverhead.memLock to Required, which takes the feature gate "
       "ReservedOverheadMemlock.",
       "KubeVirt also lifts the limit on locked memory for a VM with a GPU, a host device or "
       "SR-IOV.")
REASON(EVICTED_LIVE, "kubevirt-evicts-live",
       "KubeVirt would migrate this VM live to drain its node, which its QEMU would refuse.",
       "Set spec.evictionStrategy to None.",
       "KubeVirt does not know that the VM cannot move, so a drain would never end. With None the "
       "VM is shut down, and its run strategy starts it on another node.")

/* Suppressed PEBS, as pebsprobe's KVM modules count it */

REASON(LOSS_CROSS_MAPPED, "loss-cross-mapped",
       "The guest lost samples because the host put its event on another counter.",
       "Stop the host's perf users, or record fewer events at once in the guest.",
       "A PEBS record names the hardware counter, so KVM switches off one whose index is not "
       "the guest's. The host's events are moved out of the way where they can use another "
       "counter. Version 1 of the modules moves none, and needs kernel.nmi_watchdog=0.")
REASON(LOSS_NOT_SCHEDULED, "loss-not-scheduled",
       "The guest lost samples because the host had no free counter for it.",
       "Stop the host's pinned perf events, and its NMI watchdog.",
       "Events that are pinned to a CPU come before a guest's.")
REASON(LOSS_HOST_IN_USE, "loss-host-in-use",
       "The guest lost samples because the host was using PEBS itself.",
       "Stop precise profiling on the guest's CPUs; note that perf top and perf record default to it.",
       "Any precise event of the host's on a CPU stops all guest PEBS there.")
REASON(LOSS_CREATE_FAILED, "loss-create-failed",
       "The guest lost samples because the host's perf refused its event.",
       "Try the same event on the host, which then tells why.",
       "KVM backs each counter of a guest with a perf event of the host's.")
REASON(LOSS_MIXED_FORMATS, "loss-mixed-formats",
       "The guest lost samples because it asked for basic and adaptive records at once.",
       "In the guest, make all PEBS counters adaptive or none, as Linux does.",
       "The host can give a guest only one record format at a time. The basic counters wait.")
REASON(LOSS_FILTERED, "loss-filtered",
       "The guest lost samples to its PMU event filter.",
       "Remove the filter, or use events that it allows without data addresses or registers.",
       "Adaptive records tell of cache events that a filter may deny, so a guest with any "
       "filter gets basic records only.")
REASON(LOSS_NESTED, "loss-nested",
       "The guest lost samples while it was running a guest of its own.",
       "Profile the nested guest with events that are not precise.",
       "PEBS is off while a nested guest runs, because that guest's hypervisor decides how a "
       "fault during a record would be handled.")
REASON(LOSS_WITHOUT_LBR, "loss-without-lbr",
       "The guest lost samples with branches in them because the host was using the LBR.",
       "Stop recording branches on the guest's CPUs.",
       "A record would hold the host's branches unless the guest owns the LBR, so none is taken.")
REASON(LOSS_RECORD_LATE, "loss-record-late",
       "The guest lost a sample that had been delayed.",
       "If this is frequent, use a longer period, and keep the guest's memory locked.",
       "A counter that has overflowed takes its sample at the next event. A VM exit can put that "
       "off, and the sample is lost if the guest rewrites the counter first.")
REASON(LOSS_OFFCORE, "loss-offcore",
       "An off-core event of the guest's did not count.",
       "Stop the host's pinned off-core events on the guest's CPUs, and set no PMU event filter.",
       "A CPU has two registers for these events, which the host and the guest share. A filter "
       "cannot see their values, so under one the events are denied.")
REASON(LOSS_FRONTEND, "loss-frontend",
       "A front-end event of the guest's did not count.",
       "Stop the host's pinned front-end events on the guest's CPUs, and set no PMU event filter.",
       "A CPU has one register for these events, which the host and the guest share. A filter "
       "cannot see its value, so under one the events are denied.")
REASON(LOSS_LBR, "loss-lbr",
       "The guest's branches were not recorded for a time.",
       "Stop tracing with BTS on the host, and run no nested guest while recording.",
       "A guest records branches only while it owns the LBR, and otherwise reads zeros there. Before "
       "Ice Lake, a trace of the host's with Intel PT takes the LBR away too.")
REASON(LOSS_TOPDOWN, "loss-topdown",
       "The guest's slots or top-down metrics were not measured for a time.",
       "Stop the host's pinned top-down events on the guest's CPUs, and set no PMU event filter.",
       "A CPU has one slots counter. The metrics tell of events that a filter may deny, so under "
       "one they read zero.")
REASON(LOSS_PT, "loss-pt",
       "The guest's Intel PT trace did not run for a time.",
       "Stop the host's traces of whole CPUs and of QEMU, and run no nested guest while tracing.",
       "Whoever starts first keeps the hardware. A guest that comes second finds the error bit in "
       "its trace's status, which Linux logs as 'ToPA ERROR'. A nested guest is never traced.")

/* Seen from inside, by selftest */

REASON(PERF_DENIED, "perf-not-permitted",
       "This user may not use perf events.",
       "Run 'sysctl kernel.perf_event_paranoid=2', or use sudo.",
       "Debian's default of 3 bars ordinary users altogether. In a container, seccomp can also "
       "bar perf_event_open. This says nothing yet about the hardware or the hypervisor.")
REASON(NO_VPMU, "no-vpmu",
       "The hypervisor gives this guest no working performance counters.",
       "Ask the operator for a virtual PMU; no change in the guest helps.",
       "Most clouds and hypervisors hide the PMU unless asked. Some show counters that open "
       "and then read zero or never interrupt.")
REASON(PEBS_HIDDEN, "pebs-not-passed-on",
       "The hypervisor passes on counters but no PEBS.",
       "Ask the operator for PEBS; no change in the guest helps.",
       "The guest's CPUID lacks DS or DTES64. Either the host cannot offer PEBS safely, or the "
       "guest was not configured for it.")
REASON(LBR_HIDDEN, "lbr-not-passed-on",
       "The hypervisor passes on no LBR.",
       "Ask the operator whether 'pebsprobe check lbr' says yes; BOLT can also work without.",
       "KVM passes on LBR only with migratable=off or lbr-fmt. On CPUs after Ice Lake it also "
       "takes pebsprobe's modules.")
REASON(KERNEL_UNAWARE, "guest-kernel-too-old",
       "This kernel does not know the CPU's model, and so has no precise events for it.",
       "Upgrade this kernel: Ice Lake needs Linux 5.4, Sapphire Rapids 5.12, later ones newer.",
       "Linux falls back to a generic driver for a model that it does not know. A guest that is "
       "shown a made-up CPU model, such as qemu64, looks the same.")
REASON(PEBS_SUPPRESSED, "pebs-suppressed",
       "The guest has PEBS, but this event takes no samples.",
       "Ask the operator to stop precise profiling on the host, and its NMI watchdog.",
       "KVM silently switches off a guest's PEBS while the host uses any precise event, and a "
       "counter that the host has put on another index.")
REASON(STALE_STATE, "pmu-state-stale",
       "PEBS was still enabled from before this guest's last reset, so ordinary events took no "
       "samples.",
       "Power the guest off and start it again; the operator can prevent this with "
       "pebsprobe-kvm-dkms.",
       "Stock KVM does not clear the PEBS registers at a reset. The first precise event clears "
       "them, so selftest has mended the CPU that it ran on, but no other.")
REASON(NO_TRIAL, "not-visible-from-inside",
       "No trial on this machine can show this.",
       "Run 'pebsprobe check' on the host.",
       "A guest cannot tell whether its host could save or move it.")
REASON(NO_SAMPLES, "no-right-samples",
       "The event does not open, or its samples are missing or wrong.",
       "Try the event with 'perf record -v', and stop other users of the counters.",
       "The CPU or the kernel does not have this event, or another program holds the counter.")

/* Seen by verify */

REASON(GUEST_FAILED, "kvm-cannot-run-guest",
       "KVM could not run a minimal guest.",
       "Look into the kernel's log; on a virtual machine, use a bare-metal host instead.",
       "verify's guest has a few instructions in real mode, and no devices. It gives up after a "
       "second of CPU time.")
REASON(NEEDS_ROOT, "needs-root",
       "This check was not run, since this user may not do what it takes.",
       "Run 'sudo pebsprobe verify'.",
       "To look for the host's branches, verify has to record some, which Debian's default of "
       "kernel.perf_event_paranoid allows only to root. PEBS also takes 256 KiB of locked memory.")
REASON(NOT_RUN, "check-not-run",
       "This check could not be run.",
       "Deal with the other reasons first, and run verify again.",
       "A check needs a guest that runs on an Intel CPU, and samples or registers to examine.")
REASON(WRONG_SAMPLES, "wrong-samples",
       "The guest's samples are too few, or are not what its code did.",
       "Do not trust profiles from guests here, and send us the output of 'pebsprobe verify --json'.",
       "The guest runs a known loop, so the number of samples and their addresses are known too.")
REASON(HOST_DATA, "host-data-in-guest",
       "The guest found a value of the host's in a register or in a PEBS record.",
       "Give no untrusted guest a PMU here, and send us the output of 'pebsprobe verify --json'.",
       "The guest runs in real mode, so any wide value in its records is the host's.")
REASON(STALE_ADDRESS, "cpu-stale-address",
       "This CPU leaves an address of the host's in the record of an event that is no load.",
       "Load kvm_intel without full_pmu and adaptive_pebs, and send us the output of 'pebsprobe "
       "verify --json'.",
       "A guest with adaptive PEBS can ask for a data address with any event. Intel's manual does "
       "not say what that holds when the event has none.")

/* The policy, and starting */

REASON(FORBIDDEN, "request-forbids",
       "The domain forbids something that this host has.",
       "Use policy='disable' to run here without it.",
       "In libvirt, policy='forbid' means that the guest must not run on a host that has the "
       "feature.")
REASON(POLICY_DENIES, "policy-denies",
       "The administrator's policy does not allow this domain PEBS.",
       "Ask for a rule with pebs='allow' that matches the domain.",
       "See pebsprobe-policy(5).")
REASON(POLICY_DENIES_LBR, "policy-denies-lbr",
       "The administrator's policy does not allow this domain LBR.",
       "Ask for a rule with lbr='allow' that matches the domain.",
       "A request for lbr needs no rule, but a rule with lbr='deny' stops it. See "
       "pebsprobe-policy(5).")
REASON(CONTRADICTION, "requests-contradict",
       "The domain asks for a capability, and opts out of one that it needs.",
       "Remove one of the two requests.",
       "A request brings what it needs: pebs-mem needs pebs-adaptive, which needs pebs, which "
       "needs counters.")
REASON(OPT_OUT_UNMET, "opt-out-unmet",
       "The guest opts out of a capability that it would get all the same.",
       "Remove the opt-out, or the request or setting that brings the capability along.",
       "KVM gives a guest with PEBS every kind of PEBS that the host has. A setting of the "
       "user's own, such as <pmu state='on'/>, is never overwritten.")
REASON(BELOW_LOWEST_TIER, "below-lowest-tier",
       "What is left is below the lowest tier that the policy accepts.",
       "Deal with the other reasons, or lower lowest-tier in the policy.",
       "The tiers are pebs, lbr, counters and none. See pebsprobe-policy(5).")
REASON(POLICY_INVALID, "policy-invalid",
       "The policy cannot be read.",
       "Correct the policy file, or remove it to get the defaults.",
       "Without a policy pebsprobe cannot tell who may have PEBS. Running guests, and domains "
       "that did not opt in, are not affected.")
REASON(NOT_LIVE, "not-this-host",
       "This was decided from a file, not from the live host.",
       "Nothing, for a plan or a dry run; a start always asks the live host.",
       "--from, or <dry-run> in the policy, puts a capture or a dump in place of the host.")
REASON(NOT_MEASURED, "not-measured",
       "The guest might get PEBS, and KVM could not be asked whether that is safe.",
       "Make /dev/kvm readable and writable for the user that starts the guest.",
       "No guest is started with PEBS on a verdict that was not measured at that moment.")
REASON(NOT_CONFIGURED, "not-configured",
       "The stored definition does not pass on to the guest what it asks for.",
       "Define the domain again, so that it is decided afresh.",
       "The domain was degraded when it was defined, or has been changed since without a "
       "define. A start cannot rewrite XML.")
REASON(UNWANTED, "pebs-unwanted",
       "The domain does not want PEBS, but migratable='off' would give it that on this host.",
       "Define the domain again, which sets migratable='on'.",
       "migratable='off' passes on all that KVM offers, and this host did not offer PEBS when "
       "the domain was defined.")
REASON(UNTRANSLATED, "untranslated",
       "The stored XML still holds the pebs feature, so libvirt will not start it.",
       "Run 'pebsprobe domains --fix', and 'pebsprobe doctor' to see why it was missed.",
       "The domain was defined while the define shim was absent or its worker was broken.")
REASON(UNGUARDED, "pebs-unguarded",
       "The domain gets PEBS through migratable='off', without having opted in.",
       "Add <feature name='pebs'/> to its <cpu>, with policy='require' or policy='disable'.",
       "pebsprobe never touches a domain that did not opt in. This one is neither locked for "
       "PEBS nor held against the host and the policy.")
REASON(FORMAT_0, "guest-format-0",
       "The guest is shown a PEBS that it cannot use (format 0).",
       "In the guest's configuration, ask for PEBS, or disable the ds and dtes64 features.",
       "Unless migratable is off, QEMU passes on DS and DTES64 but not the record format. The "
       "guest then boots claiming PEBS and takes no precise samples.")
REASON(LIVE_MIGRATION, "live-migration",
       "A guest with PEBS cannot be migrated live under the stock QEMU.",
       "Shut it down, and use 'virsh migrate --offline --persistent'; or install pebsprobe-qemu.",
       "The stock QEMU does not migrate the PEBS registers, and the guest would oops when it next "
       "samples.")
REASON(CANNOT_SAVE, "guest-cannot-be-saved",
       "The stock QEMU cannot save, dump or move a guest with PEBS.",
       "Shut the guest down instead; or run pebsprobe-build-qemu, and define the guest again.",
       "With the stock QEMU, PEBS takes migratable='off'. That brings the CPU feature invtsc, and "
       "QEMU names it when it refuses virsh save, managedsave, dump, a snapshot of memory or a "
       "live migration. Do not disable invtsc, since a restored guest would have lost its PEBS.")
REASON(PERF_USERS, "host-uses-perf",
       "Processes of the host hold perf events, which can cost the guest its samples.",
       "If the guest gets no samples, stop them; 'pebsprobe verify' shows whether they matter.",
       "Stock KVM counts no losses. A precise event of the host's stops all guest PEBS on its CPU, "
       "and a pinned one can take the guest's counter. Linux does not tell which kind a process "
       "holds.")
REASON(OTHER_POOL, "other-pool",
       "This host's PEBS differs from the one that the guest booted with.",
       "Choose a host of the same pool, which 'pebsprobe fleet --domain' lists; or boot it afresh.",
       "A guest learns its CPU's model, its record format and its counters once, at boot. It can "
       "be moved or restored only to a host that has the same.")
REASON(RESTORED, "restored-without-pebs-state",
       "The guest is restored without its PEBS registers, and may oops when it next samples.",
       "Reboot the guest before profiling in it.",
       "QEMU does not save the PEBS registers. The restore goes through all the same, so that "
       "the guest is not stranded.")
