# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hardware goes back to whoever wants it, once the host or the guest has finished with it."""

import bare
from bare import (
    ALL_LOADS,
    DATA_CFG,
    DEBUGCTL,
    EVTSEL0,
    GLOBAL_CTRL,
    LBR,
    LBR_CTL,
    OFFCORE0,
    PEBS_ENABLE,
    PMC0,
    counter,
    enable,
    sample,
    step,
)
from isolation_counting import TOPDOWN, count, counting, measure, offcore_events, requests
from isolation_lbr import read_branches, recording

INSTRUCTIONS, REFERENCE_CYCLES, SLOTS = 0xC0, 0x300, 0x400
# KVM looks at a vCPU's events ten times a second.
A_WHILE = step("sleep", 120)
BUSY_WHILE = step("spin", 175_000_000)
THE_HOST_FINISHES = ["host-off", A_WHILE]
# Perf takes no more events than there are counters, the LBR's included. The watchdog has the last.
ALL_COUNTERS = [step("host-pin", event) for event in [INSTRUCTIONS] * 9 + [REFERENCE_CYCLES, SLOTS]]


def check_the_lbr_comes_back(host):
    displaced = [*recording(host), *ALL_COUNTERS, step("loads", 100)]
    assert read_branches(host, displaced) == ([], [])
    own, others = read_branches(host, [*displaced, *THE_HOST_FINISHES, step("loads", 100)])
    assert (len(own), others) == (64, [])

    # The guest touches no register of the LBR here, which would give KVM a cue.
    in_records = [step("write", DATA_CFG, LBR), *counter(0), *enable(0), *recording(host)]
    for loss in ([*ALL_COUNTERS, step("loads", 100), "host-off"], ["thread", step("loads", 100)]):
        records, lost = sample(host, *in_records, *loss, A_WHILE, step("spin", 100))
        assert "pebs_without_lbr" in lost
        assert (records["records"], records["branches"], records["foreign"]) == (100, 3200, 0)


def check_counters_come_back(host):
    first, second = offcore_events(host)
    reads, _, code = requests(host)
    loads = [step("write", EVTSEL0, ALL_LOADS | 0x420000), step("write", GLOBAL_CTRL, 1)]
    both = [step("host-count", first, reads | code), step("host-count", second, code)]
    for guests, hosts in (
        (loads, [step("host-pin", ALL_LOADS)] * 4),
        (counting(first, OFFCORE0, reads), both),
    ):
        assert count(host, *guests, *hosts)[0] == 0
        assert count(host, *guests, *hosts, *THE_HOST_FINISHES)[0] == 10

    slots = [*TOPDOWN, step("host-pin", SLOTS), step("loads", 100)]
    assert measure(host, *slots, *THE_HOST_FINISHES, step("loads", 100_000))[0] == 12


def check_a_vcpu_that_never_sleeps_lets_go(host):
    """Four counters can count loads. The guest stops three in different ways, and keeps one."""
    steps = [part for index in range(4) for part in counter(index)]
    steps += [step("write", PEBS_ENABLE, 0b1011), step("write", GLOBAL_CTRL, 0b1111)]
    steps += [step("loads", 500), step("write", EVTSEL0, 0), step("write", GLOBAL_CTRL, 0b1001)]
    free = step("host-free", ALL_LOADS)
    again = [step("write", GLOBAL_CTRL, 0b1111), step("read", PMC0 + 2), step("loads", 700)]
    *_, before, after, _, plain, records = bare.run(
        host, "realtime", *steps, free, BUSY_WHILE, free, *again
    )
    assert (before, after) == (0, 3)
    # The counters go on from where they were.
    assert (plain, records["counters"]) == ((1 << 48) - 500, 0b1010)


def check_an_idle_lbr_is_let_go(host):
    """Nine counters can count instructions, but the LBR's event would be one too many."""
    off = step("write", LBR_CTL if host.profile.golden_cove else DEBUGCTL, 0)
    later = [*[A_WHILE, step("spin", 1)] * 3, *ALL_COUNTERS[-2:], step("host-free", INSTRUCTIONS)]
    assert bare.run(host, "realtime", *recording(host), *later)[-1] == 8
    assert bare.run(host, "realtime", *recording(host), off, *later)[-1] == 9


def check_a_filter_may_change_at_any_time(host):
    """With a PEBS counter, RDPMC is handled with interrupts off, where perf must not be asked."""
    both = step("write", GLOBAL_CTRL, 3)
    bare.run(host, *counter(0, adaptive=False), *enable(0), both, step("race", 1000))
    assert host.kernel_complaints() == ""


def test_each_gets_the_hardware_back(boot_ours):
    host = boot_ours("icelake-sp")
    check_the_lbr_comes_back(host)
    check_counters_come_back(host)
    check_a_vcpu_that_never_sleeps_lets_go(host)
    check_an_idle_lbr_is_let_go(host)
    check_a_filter_may_change_at_any_time(host)
