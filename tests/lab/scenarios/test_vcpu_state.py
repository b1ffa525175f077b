# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a bare guest finds after its firmware or its VMM has had a hand in the vCPU."""

import bare
from bare import (
    CAPABILITIES,
    DATA_CFG,
    DS_AREA,
    DS_AT,
    EVTSEL0,
    FIXED0,
    GLOBAL_CTRL,
    GPRS,
    HAS_METRICS,
    MEMORY,
    MISC_ENABLE,
    OWED,
    PEBS_ENABLE,
    PMC0,
    counter,
    enable,
    step,
)
from tracing import WITH_PT

NO_BTS = 1 << 11
OWED_VALID = 1 << 63


def check_no_record_is_written_in_smm(host):
    steps = [*counter(0, period=100), *enable(0), step("loads", 50), step("smm", 1000)]
    *_, inside, value, after, statistics = bare.run(
        host, *steps, step("read", PMC0), step("loads", 10_100), "statistics"
    )
    assert (inside["records"], value) == (0, (1 << 48) - 50)
    assert (after["records"], bare.losses(statistics)) == (100, [])

    # Nor do the instructions count that KVM emulates there. A few lie on the way in and out.
    value = bare.run(host, *counter(32), *enable(32), step("smm", 500), step("read", FIXED0))[-1]
    assert 0 < value - ((1 << 48) - 1000) < 10


def check_a_restart_leaves_no_wrong_format_unnoticed(host):
    """Linux writes DATA_CFG only if it differs from what it last wrote there since it booted."""
    offered = bare.run(host, "offer")[0]["capabilities"]
    running = [step("write", DATA_CFG, MEMORY), "vcpu:1", step("set", CAPABILITIES, offered)]
    running += [step("write", DATA_CFG, MEMORY), "vcpu:0"]
    ds_area = step("write", DS_AREA, DS_AT)
    restore = [step("set", DATA_CFG, 0), step("set", OWED, OWED_VALID)]
    stale = ["pebs_stale_format"]

    for reset in (["reset"], ["reset", step("set", DATA_CFG, 0)]):  # stock QEMU's, and ours
        plug = ["vcpu:1", *reset, "cpuid:a"]
        both = [*plug, "vcpu:0", *reset]
        boot = ["cpuid:a", ds_area]
        for what, steps, expected in (
            ("a wake-up", both, (MEMORY, [])),
            ("a wake-up, and CPUID later", [*both, ds_area, "cpuid:a"], (MEMORY, [])),
            ("the other vCPU after it", [*both, ds_area, "cpuid:a", "vcpu:1"], (0, stale)),
            ("a vCPU that is plugged again", plug, (0, stale)),
            ("and given another format", [*plug, step("write", DATA_CFG, GPRS)], (GPRS, [])),
            ("a reboot", [*both, *boot], (0, [])),
            ("the other vCPU after it", [*both, *boot, "vcpu:1"], (0, [])),
            ("a vCPU that was unplugged meanwhile", [*reset, *boot, *plug], (0, [])),
            ("a snapshot that is loaded", [*both, *restore], (0, [])),
        ):
            records, lost = bare.sample(
                host, *running, *steps, ds_area, *counter(0), *enable(0), loads=10_500
            )
            assert (records["records"], (records["groups"], lost)) == (10, expected), (what, reset)


def check_a_record_stays_owed_while_pebs_is_off(host):
    """Linux clears PEBS_ENABLE whenever it changes an event, and a save can come just then."""
    off = [step("write", GLOBAL_CTRL, 0), step("write", PEBS_ENABLE, 0)]
    saved = [*counter(1, period=9), *enable(1), step("loads", 9), *off]
    *_, owed, value, evtsel = bare.run(
        host, *saved, *(step("get", msr) for msr in (OWED, PMC0 + 1, EVTSEL0 + 1))
    )
    assert (owed, value) == (OWED_VALID | 2, 0)

    state = {GLOBAL_CTRL: 0, PMC0 + 1: value, EVTSEL0 + 1: evtsel, OWED: owed}
    restored = [step("reload", 1, 1000), *(step("set", *item) for item in state.items())]
    assert bare.sample(host, *restored, *enable(1))[0]["records"] == 101


def check_no_bts_is_promised(host):
    """QEMU clears the bit at every reset. A guest without PEBS keeps what its VMM has set."""
    as_qemu = [step("set", MISC_ENABLE, 1), step("read", MISC_ENABLE)]
    assert bare.run(host, *as_qemu, step("write", MISC_ENABLE, NO_BTS))[1:] == [NO_BTS | 1, True]
    assert bare.run(host, *bare.without_adaptive(host), *as_qemu)[-1] == NO_BTS | 1
    assert bare.run(host, step("set", CAPABILITIES, 0x2000), *as_qemu)[-1] == 1


def check_no_metrics_are_promised_without_pebs(host):
    """A VMM may set the bit by itself, as KVM's selftests do."""
    read = step("read", CAPABILITIES)
    assert bare.run(host, read)[0] & HAS_METRICS
    alone = [step("set", CAPABILITIES, HAS_METRICS), step("get", CAPABILITIES), read]
    assert bare.run(host, *alone) == [True, HAS_METRICS, 0]


def check_a_trace_can_be_timed(host):
    """Linux would take the crystal's frequency, in ECX, for that of the APIC's timer."""
    words = host.run("cpuid -1 -r -l 0x15").split()
    ratio = [int(word[4:], 16) for word in words if word.startswith(("eax=", "ebx="))]
    assert all(ratio) and bare.run(host, "cpuid:15") == [[*ratio, 0, 0]]
    # QEMU's named models end at the leaf of PT.
    highest, leaf = bare.run(host, "leaf:9:14", "cpuid:0", "cpuid:15")
    assert (highest[0], leaf) == (0x15, [*ratio, 0, 0])


def test_the_pmu_is_what_the_guest_takes_it_for(boot_ours):
    host = boot_ours("icelake-sp", options=WITH_PT)
    check_no_record_is_written_in_smm(host)
    check_a_restart_leaves_no_wrong_format_unnoticed(host)
    check_a_record_stays_owed_while_pebs_is_off(host)
    check_no_bts_is_promised(host)
    check_no_metrics_are_promised_without_pebs(host)
    check_a_trace_can_be_timed(host)
    assert host.kernel_complaints() == ""

    host.load_kvm("ours", "full_pmu=1")
    assert bare.run(host, "cpuid:15") == [[0] * 4]
