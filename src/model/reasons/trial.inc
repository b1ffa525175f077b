/* SPDX-License-Identifier: LGPL-2.1-or-later */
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
       "Upgrade this kernel: Ice Lake needs Linux 5.4, Sapphire Rapids 5.12, Diamond Rapids 7.0.",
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
       "'pebsprobe setup'.",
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
