/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suppressed PEBS, as pebsprobe's KVM modules count it */

REASON(LOSS_CROSS_MAPPED, "loss-cross-mapped",
       "The guest lost samples because the host put its event on another counter.",
       "Stop the host's perf users, or record fewer events at once in the guest.",
       "A PEBS record names the hardware counter, so KVM switches off one whose index is not "
       "the guest's. The host's events are moved out of the way where they can use another "
       "counter.")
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
REASON(LOSS_STALE_FORMAT, "loss-stale-format",
       "The guest misreads its samples on a vCPU that it has brought online again.",
       "In the guest, run 'perf record -a -d -e cycles:pp -o /dev/null true', and then the same "
       "without -d.",
       "After CPU hotplug or a suspend to memory, Linux forgets how large that CPU's records are, "
       "as it does on bare metal. Samples then lack their addresses and registers, or are "
       "miscounted, until an event asks for other fields.")
