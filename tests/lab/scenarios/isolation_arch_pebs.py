# SPDX-License-Identifier: LGPL-2.1-or-later
"""What no guest may get from a host with architectural PEBS. Each check takes the host."""

import json

import bare
import isolation_counting
from bare import (
    ALL_LOADS,
    CAPABILITIES,
    CFG_A0,
    CFG_C0,
    DATA_CFG,
    FIXED_CTRL,
    GLOBAL_CTRL,
    GLOBAL_STATUS,
    LATENCY,
    OFFMODULE0,
    PEBS_BASE,
    PEBS_ENABLE,
    PEBS_INDEX,
    PMC0,
    SLOW_LOADS,
    sample,
    step,
)
from isolation_lbr import recording
from steps import sampler

ENABLE, MEMORY, GPRS, XMM, LBR = 1 << 63, 1 << 62, 1 << 61, 1 << 49, 3 << 40
UMASK2, EQUAL = 0xFF << 40, 1 << 36
# A jump in place of that routine's stop. The loop runs as often as the register's number says.
LOADS_AFTER_WRMSR = step("poke", 0x1000, 0x2CEB300F)
WRITABLE = {
    CFG_C0: ENABLE | MEMORY | GPRS | XMM | LBR | 0xFFFFFFFF,
    CFG_C0 - 1: 0,  # the automatic reload
    CFG_A0: UMASK2 | EQUAL | 0xFFFFFFFF,
    PEBS_INDEX: 0x7FFFFF187FFFFF0,
    PEBS_BASE: (1 << 40) - 4096 | 15,
    OFFMODULE0 + 3: 0x40FFFFFF0000FFFF,
    FIXED_CTRL: 0xFFFF,
    PEBS_ENABLE: 0,
    DATA_CFG: 0,
}


def counter(index, groups=0, event=ALL_LOADS, period=1000, enable=ENABLE):
    """The registers of version 6. From index 32 it is a fixed counter, which has no event."""
    control = (CFG_A0 + 4 * index, event | 0x430000) if index < 32 else (FIXED_CTRL, 1)
    return [
        step("write", CFG_C0 + 4 * index, enable | groups | (1 << 32) - period),
        step("write", CFG_C0 - 3 + 4 * index, (1 << 48) - period),
        step("write", *control),
    ]


def start(*indexes):
    return step("write", GLOBAL_CTRL, sum(1 << index for index in indexes))


def no_host_data_in_any_record(host):
    """The host's LBRs are full of this very program's branches throughout."""
    groups, value, selector = counter(0, LBR | GPRS)
    for steps in (
        [groups, value, selector, start(0)],
        [*counter(0), start(0), groups.replace("write", "set")],
    ):
        records, _ = sample(host, "host-lbr", *steps)
        assert (records["foreign"], records["records"]) == (0, 100)

    # The counter comes on, and records, while the guest keeps the hardware. The first loads
    # have the buffer mapped, or that would take an exit.
    running = [*counter(1, period=200), start(0, 1), step("loads", 100_000)]
    running += [*counter(1, enable=0, period=1 << 30), groups, value]
    records, _ = sample(host, "host-lbr", *running, LOADS_AFTER_WRMSR, selector, loads=1)
    assert (records["foreign"], records["records"]) == (0, CFG_A0 // 1000)

    records, _ = sample(host, "host-lbr", *recording(host), *counter(0, LBR), start(0))
    assert (records["foreign"], records["branches"]) == (0, 32 * 100)

    for seed in range(3):
        [records] = bare.run(host, "host-lbr", step("scramble", seed, 400))
        assert records["foreign"] == 0
        assert records["records"] > 100 and records["groups"] == 15


def reserved_bits_are_refused(host):
    for msr, writable in WRITABLE.items():
        for writer in ("write", "set"):
            answers = bare.run(host, *(step(writer, msr, 1 << bit) for bit in range(64)))
            assert sum(ok << bit for bit, ok in enumerate(answers)) == writable, hex(msr)


def each_counter_has_its_own_groups(host):
    records, lost = sample(host, *counter(0, MEMORY), *counter(32), start(0, 32))
    assert (records["sizes"], records["counters"], lost) == ([64, 128], 1 << 32 | 1, [])


def a_filter_cannot_be_got_round(host):
    with_latency = [*counter(0, MEMORY), start(0)]
    deny = step("deny", SLOW_LOADS)
    for steps in ([deny, *with_latency], [*with_latency, deny]):
        records, lost = sample(host, *steps)
        assert (records["records"], lost) == (0, ["pebs_filtered"])
    assert sample(host, deny, *counter(0, event=ALL_LOADS | 1 << 40), start(0))[1] == lost
    assert sample(host, deny, *counter(0), start(0))[0]["records"] == 100
    assert sample(host, step("deny", ALL_LOADS), *counter(0), start(0))[0]["records"] == 0


def the_latency_threshold_is_the_guests_own(host):
    """Each of these loads takes 5 cycles."""
    for threshold, expected in ((3, 100), (50, 0), (3, 100)):
        slow = [step("write", LATENCY, threshold), *counter(2, MEMORY, SLOW_LOADS), start(2)]
        assert sample(host, step("host-count", SLOW_LOADS, 20), *slow)[0]["records"] == expected


def records_stay_in_the_guests_memory(host):
    """Taken for the host's, these addresses are its kernel's code. The guest has none there."""
    for address in (0x1000000, 0x1200000, 0xFEE00000):
        astray = [step("write", PEBS_BASE, address | 9), *counter(0, GPRS), start(0)]
        *answers, records, index = bare.run(
            host, *astray, step("loads", 1500), step("read", PEBS_INDEX)
        )
        assert all(answers) and (records["records"], index) == (0, 0)


def the_hosts_configuration_stays_out(host):
    """The host's perf leaves its last precise event, and its last reload, in each counter."""
    plain = [*bare.counter(0, adaptive=False)[1:], start(0), step("loads", 5000)]
    looks = [step("read", PMC0), step("read", GLOBAL_STATUS)]
    for last_use in (
        sampler(1009, 100_000),
        "profile -e '{cpu/event=0xd0,umask=0x81,acr_mask=1,period=1009/u}' workload split 1",
    ):
        for vmm in ([], [step("set", CAPABILITIES, 0x2000)]):
            host.run(f"taskset 1 {last_use}")
            assert bare.run(host, "cpu:0", *vmm, *plain, *looks)[-2:] == [4000, 1], last_use

    # And it still has them afterwards, since it does not write them again.
    on_that_cpu = f"taskset 1 {sampler(1009, 100_000)}"
    host.run(on_that_cpu)
    sample(host, "cpu:0", *counter(0, GPRS, period=499), start(0))
    assert json.loads(host.run(on_that_cpu))["right"] == 99


CHECKS = [
    no_host_data_in_any_record,
    reserved_bits_are_refused,
    each_counter_has_its_own_groups,
    a_filter_cannot_be_got_round,
    the_latency_threshold_is_the_guests_own,
    records_stay_in_the_guests_memory,
    the_hosts_configuration_stays_out,
    *isolation_counting.CHECKS,
]
