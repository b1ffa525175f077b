/* SPDX-License-Identifier: LGPL-2.1-or-later */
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
       "A request for lbr needs no rule, but a rule with lbr='deny' stops it, and hides the LBR "
       "from a guest with PEBS. See pebsprobe-policy(5).")
REASON(POLICY_DENIES_OTHER, "policy-denies-capability",
       "The administrator's policy does not allow this domain a capability.",
       "Ask for a rule that allows it, and that matches the domain.",
       "KVM gives a guest with PEBS every kind of PEBS that the host has, so denying one of them "
       "denies PEBS there. See pebsprobe-policy(5).")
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
       "The stored definition gives the guest less than this host could.",
       "Define it again, as 'pebsprobe domains --fix' does.",
       "The domain was degraded when it was defined, or has been changed since without a define. "
       "Only a define changes what is stored.")
REASON(NOT_REQUESTED, "not-requested",
       "The guest does not ask for the capability that this needs.",
       "Add a request for it.",
       "A request for pebs brings all kinds of PEBS and the LBR that the host can give. Anything "
       "else may take a request of its own.")
REASON(NEEDS_POWER_CYCLE, "needs-power-cycle",
       "The guest runs with other capabilities than its next start would give it.",
       "Shut it down, and start it again.",
       "A guest's CPU is fixed when its QEMU starts. A reboot from inside keeps that QEMU.")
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
       "Shut it down, and use 'virsh migrate --offline --persistent'.",
       "The stock QEMU does not migrate the PEBS registers, and the guest would oops when it "
       "next samples. pebsprobe's QEMU moves them.")
REASON(CANNOT_SAVE, "guest-cannot-be-saved",
       "The stock QEMU cannot save, dump or move a guest with PEBS.",
       "Shut the guest down instead; or see 'pebsprobe check pebs-migratable' for pebsprobe's "
       "QEMU.",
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
       "The stock QEMU saved this guest without its PEBS registers, so it would oops when it "
       "next samples.",
       "Boot it afresh, as with 'virsh start --force-boot'.",
       "The saved image stays as it is. To rescue work from it, remove pebsprobe's record with "
       "'virsh save-image-edit', restore it, and shut it down without sampling.")
REASON(POLICY_ASKS, "policy-asks",
       "The policy asks on this domain's behalf, so a define would opt it in again.",
       "Add a rule with request='none' for it, or run 'pebsprobe domains --enable NAME "
       "pebs=disable'.",
       "A rule with a request applies at every define of a domain that has none of its own.")
REASON(OTHER_CPU, "other-cpu",
       "The guest has its host's own CPU, and the destination has another model.",
       "Move it to a host with the same CPU, or shut it down and start it there.",
       "With host-passthrough, a guest has learnt at boot which events its CPU has.")
