/* SPDX-License-Identifier: LGPL-2.1-or-later */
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
       "The CPU has architectural PEBS (format 15), which stock KVM cannot give a guest.",
       "Run 'pebsprobe setup --mediated' on Linux 7, or sample from the host.",
       "Architectural PEBS replaces the DS area with a buffer at a physical address. KVM has no "
       "code for it as of Linux 7.3. Our modules give it on the mediated PMU, and only if the CPU "
       "has the VMX control 'PEBS uses guest physical addresses'. The guest needs Linux 7 too.")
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
       "Give the host pebsprobe's KVM modules; 'pebsprobe check lbr' there tells whether they "
       "fit, and how.",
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
       "KVM's mediated PMU is on, and by itself it has neither PEBS nor LBR.",
       "Load kvm_intel with enable_mediated_pmu=0.",
       "The mediated PMU of Linux 7.0 hands the counters to the guest directly. It is one "
       "switch for the whole host. pebsprobe's KVM modules add PEBS and LBR to it.")
REASON(MEDIATED_ARCH_PEBS, "kvm-mediated-arch-pebs",
       "On this CPU, KVM's mediated PMU leaves the host's PEBS settings in a guest's counters.",
       "Run 'pebsprobe setup', or load kvm_intel with enable_mediated_pmu=0.",
       "With architectural PEBS each counter has a register that says whether it writes records "
       "and to what it is reloaded. As of Linux 7.3, perf leaves it set and KVM does not clear it. "
       "Once the host has sampled precisely, a guest gets wrong counts and no samples. "
       "pebsprobe's KVM modules exchange these registers.")
REASON(MEDIATED_WATCHDOG, "kvm-mediated-watchdog",
       "KVM's mediated PMU is on, and starts no guest while the NMI watchdog runs.",
       "Run 'sysctl kernel.nmi_watchdog=0', or load kvm_intel with enable_mediated_pmu=0.",
       "A running guest has the whole PMU to itself, so the host can have no event that goes on "
       "counting meanwhile. The watchdog is such an event. QEMU fails with 'Device or resource "
       "busy', whether or not the guest asks for PEBS.")
REASON(MEDIATED_BUSY, "kvm-mediated-busy",
       "KVM's mediated PMU starts no guest now, since an event of the host's would count in it.",
       "Stop that program, or give its events the suffix H, as in 'perf record -e cycles:H'.",
       "Every hardware event on the host must have exclude_guest set. Linux does not tell which "
       "process holds one that has not, so all that hold perf events are named. Once a guest runs, "
       "it is such an event that is refused, with 'Operation not supported'.")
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
       "Give the host pebsprobe's KVM modules; 'pebsprobe check pebs-adaptive' there tells "
       "whether they fit, and how.",
       "Linux turned adaptive PEBS off for guests in 2024 (CVE-2024-26992). Without it a guest "
       "is refused cycles:pp, gets no samples from instructions:ppp, and its records hold no "
       "data addresses or registers. Events 0xd0 to 0xd4 work, and from Sapphire Rapids on so "
       "does instructions:pp.")
REASON(NO_LOAD_LATENCY, "kvm-no-load-latency",
       "KVM does not emulate the load-latency register.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check pebs-mem' there tells whether "
       "they fit, and how.",
       "perf mem and perf c2c need MSR 0x3F6 as well as adaptive PEBS. In a guest their event "
       "fails with ENXIO.")
REASON(NO_OFFCORE, "kvm-no-offcore",
       "KVM does not offer off-core response events.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check offcore' there tells whether "
       "they fit, and how.",
       "The OCR events, and LLC-loads in perf stat -d, need MSR 0x1A6 or 0x1A7. In a guest "
       "without them they are 'not supported'. The modules know these registers on the Xeons from "
       "Ice Lake to Diamond Rapids, and on Sierra Forest.")
REASON(NO_FRONTEND, "kvm-no-frontend",
       "KVM does not offer front-end events.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check frontend' there tells whether "
       "they fit, and how.",
       "The FRONTEND_RETIRED events need MSR 0x3F7. In a guest without it they are 'not "
       "supported'. The Xeons from Ice Lake to Diamond Rapids have it, and Sierra Forest does not.")
REASON(NO_TOPDOWN, "kvm-no-topdown",
       "KVM does not offer the top-down metrics.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check topdown' there tells whether "
       "they fit, and how.",
       "perf stat --topdown and the TMA metrics need a fourth fixed counter and MSR 0x329, which "
       "stock KVM hides. Large cores have them from Ice Lake on, and Sierra Forest does not.")
REASON(KVM_NO_LBR, "kvm-no-lbr",
       "KVM does not offer LBR on this host.",
       "Record branches on the host, or use a CPU from Haswell to Ice Lake.",
       "KVM passes on LBR when the host's perf driver has it, and in recent kernels only with "
       "call-stack support.")
REASON(LBR_TRADED, "kvm-lbr-traded",
       "With adaptive PEBS on, version 1 of pebsprobe's KVM modules offers no LBR.",
       "Run 'pebsprobe setup', or load kvm_intel with adaptive_pebs=0.",
       "A guest with both would ask for branch records inside its PEBS records, where they "
       "could be the host's.")
REASON(KVM_NO_PT, "kvm-no-pt",
       "KVM does not offer Intel PT.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check pt' there tells whether they "
       "fit, and how.",
       "Stock KVM's own mode for it, pt_mode=1, is built only with CONFIG_BROKEN. The modules need "
       "EPT, and a CPU that can send a trace through it, as those from Ice Lake on can.")
REASON(KVM_NO_PEBS_VIA_PT, "kvm-no-pebs-via-pt",
       "KVM does not send a guest's PEBS records to Intel PT.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check pebs-via-pt' there tells whether "
       "they fit, and how.",
       "Stock Linux has it for hosts only. Of the CPUs that can give a guest PEBS, Sierra Forest and "
       "Grand Ridge have it, and the Xeons with large cores do not.")

/* QEMU */

REASON(NO_QEMU, "qemu-no-pebs",
       "pebsprobe's QEMU is not installed, and the stock one cannot save or move PEBS.",
       "Run 'pebsprobe setup', which installs it.",
       "The package pebsprobe-qemu is a second binary, built from the source of the installed "
       "QEMU. With it a guest with PEBS keeps its CPU model, and is saved and moved like any other.")
REASON(QEMU_OUTDATED, "qemu-outdated",
       "pebsprobe's QEMU is older than the distribution's, and may lack its security fixes.",
       "Run pebsprobe-build-qemu, and then restart or move the guests that have PEBS.",
       "pebsprobe-qemu-builder rebuilds the second binary after an update. Until it is "
       "rebuilt, a guest that boots gets the stock QEMU in its place. One that is restored or "
       "moved here still runs it.")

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
       "The host's NMI watchdog holds a counter that the guest takes to be its own.",
       "Run 'sysctl kernel.nmi_watchdog=0'.",
       "A guest that uses all of its counters at once then reads zero from one of them, and perf "
       "says that it ran all the time. On stock KVM the watchdog can also push a precise event "
       "to a counter with another index, which KVM switches off without a word.")
REASON(LBR_LEAK, "kvm-lbr-leak",
       "This KVM would let a guest with LBR read the host's branch addresses.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check lbr' there tells whether they "
       "fit, and how.",
       "Stock KVM shows a guest the LBR registers without making sure that the host's branches "
       "are gone from them. So pebsprobe hides the LBR there, unless the policy has "
       "leaks='allow' for the guest. This has been seen on an emulated host only, and no report "
       "of it has been found upstream.")
REASON(STATE_KEPT, "kvm-keeps-pmu-state",
       "This KVM leaves a guest's PEBS enabled across a reset, which spoils its later profiles.",
       "Power the guest off and start it again after a reset that came during a recording.",
       "Neither stock KVM nor the stock QEMU clears the PEBS registers when a guest is reset, "
       "and Linux takes them to be clear at boot. Ordinary sampling can then give nothing, and "
       "selftest reports pmu-state-stale. Under libvirt, pebsprobe gives a persistent domain a "
       "fresh VM at each reset. pebsprobe's KVM modules and its QEMU each clear the registers.")
REASON(BELOW_PEBS_FORCED_ON, "kernel-cve-2025-37936",
       "By its number, this kernel can enable PEBS in a guest that has it off.",
       "Upgrade to Linux 6.1.138, 6.6.90, 6.12.28, 6.14.6 or later.",
       "This is CVE-2025-37936. The CPU then writes records where the guest expects none, which "
       "can crash it. The number of a vendor's kernel is not held against it, since those "
       "backport.")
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
       "Give the host pebsprobe's KVM modules; 'pebsprobe check pebs' there tells whether they "
       "fit, and how.",
       "On Sierra Forest and Grand Ridge, Linux lists only the latency events for basic PEBS, "
       "and those need a register that KVM does not emulate.")
REASON(SHORT_PERIOD, "kvm-short-period",
       "On this CPU, stock KVM can stop a guest's PEBS counter without a word.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe' there tells whether they fit, and "
       "how.",
       "KVM asks perf for the highest precision on the first counter, where Sapphire Rapids "
       "allows no period below 128. A counter that is reprogrammed that close to its overflow "
       "stops for good. instructions:pp never uses that counter.")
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
       "Nothing, if that is what guest_pt=1 was for; pt='deny' in the policy keeps it from "
       "guests that opt in.",
       "While any guest traces, the host cannot trace whole CPUs or that vCPU's thread, and perf "
       "says that the device is busy. The host can still trace its other tasks.")
REASON(PT_BROKEN, "kvm-pt-broken",
       "KVM offers Intel PT through a mode that Linux has since marked broken.",
       "Give the host pebsprobe's KVM modules; 'pebsprobe check pt' there tells whether they "
       "fit, and how.",
       "pt_mode=1 does not keep a guest's trace and the host's apart, and current kernels only "
       "build it with CONFIG_BROKEN. So pebsprobe hides PT there, unless the policy has "
       "leaks='allow' for the guest.")
