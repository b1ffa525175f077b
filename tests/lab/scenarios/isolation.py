# SPDX-License-Identifier: LGPL-2.1-or-later
"""What no guest, and no VMM, may get from a host. Each check takes the host."""

import bare
import isolation_counting
from bare import (
    ALL_LOADS,
    DATA_CFG,
    DS_AREA,
    EVTSEL0,
    FIXED_CTRL,
    FRONTEND,
    GLOBAL_CTRL,
    GPRS,
    LATENCY,
    LBR,
    LBR_CTL,
    LBR_DEPTH,
    MEMORY,
    OFFCORE0,
    OFFCORE1,
    PEBS_ENABLE,
    SLOW_LOADS,
    XMM,
    XSS,
    counter,
    enable,
    sample,
    step,
)

XSS_CET = 0x1800  # the shadow stacks, which stock KVM has from Linux 6.18


def writable_bits(host):
    golden_cove = host.profile.golden_cove
    offcore = 0x3FFFFFFFFF if golden_cove else 0x3FFFFFBFFF
    return {
        PEBS_ENABLE: 0xF000000FF,
        DATA_CFG: MEMORY | GPRS | XMM | LBR,
        LATENCY: 0xFFFF,
        FIXED_CTRL: 0x11110000FFFF,
        GLOBAL_CTRL: 0x1000F000000FF,
        DS_AREA: (1 << 47) - 1,
        OFFCORE0: offcore,
        OFFCORE1: offcore,
        FRONTEND: 0x7FFF1F if golden_cove else 0x7FFF17,
        LBR_CTL: 0x7F000F if golden_cove else 0,
        LBR_DEPTH: 32 if golden_cove else 0,
        XSS: 0,  # XSAVES would reach the LBRs
    }


def no_host_data_in_any_record(host):
    """The host's LBRs are full of this very program's branches throughout."""
    for writer in ("write", "set"):
        asking = step(writer, DATA_CFG, LBR | GPRS)
        for steps in ([asking, *counter(0), *enable(0)], [*counter(0), *enable(0), asking]):
            records, _ = sample(host, "host-lbr", *steps)
            assert records["foreign"] == 0, "host data in a record"
            assert records["records"] == 100

    for seed in range(3):
        [records] = bare.run(host, "host-lbr", step("scramble", seed, 400))
        assert records["foreign"] == 0, "host data in a record"
        assert records["records"] > 100 and records["groups"] & ~LBR == MEMORY | GPRS | XMM


def reserved_bits_are_refused(host):
    for msr, writable in writable_bits(host).items():
        # How wide an address may be depends on the CPU.
        bits = [*range(47), *range(57, 64)] if msr == DS_AREA else range(64)
        for writer in ("write", "set"):
            answers = bare.run(host, *(step(writer, msr, 1 << bit) for bit in bits))
            taken = sum(ok << bit for bit, ok in zip(bits, answers, strict=True))
            assert taken & ~(XSS_CET if msr == XSS else 0) == writable, hex(msr)
    assert (
        bare.run(host, *(step("write", EVTSEL0, 1 << bit) for bit in range(34, 64)))
        == [True] + [False] * 29
    )


def records_have_the_size_asked_for(host):
    groups = step("write", DATA_CFG, MEMORY)
    for index in (0, 32):
        for adaptive, size in ((True, 64), (False, 32)):
            records, lost = sample(host, groups, *counter(index, adaptive=adaptive), *enable(index))
            assert (records["sizes"], records["counters"], lost) == ([size, size], 1 << index, [])

    records, lost = sample(host, groups, *counter(0), *counter(32, adaptive=False), *enable(0, 32))
    both, one = ([32, 64], 1 << 32 | 1, []), ([64, 64], 1, ["pebs_mixed_formats"])
    assert (records["sizes"], records["counters"], lost) == (both if host.mediated else one)

    # What was written while the guest had adaptive PEBS does not outlive it.
    basic = bare.without_adaptive(host)
    records, _ = sample(
        host, step("set", DATA_CFG, GPRS), *basic, *counter(0, adaptive=False), *enable(0)
    )
    assert (records["records"], records["sizes"]) == (100, [32, 32])


def a_filter_cannot_be_got_round(host):
    with_latency = [step("write", DATA_CFG, MEMORY), *counter(0), *enable(0)]
    for steps in (
        [step("deny", SLOW_LOADS), *with_latency],
        [*with_latency, step("deny", SLOW_LOADS)],
    ):
        records, lost = sample(host, *steps)
        assert (records["records"], lost) == (0, ["pebs_filtered"])

    basic = [*counter(0, adaptive=False), *enable(0)]
    assert sample(host, step("deny", SLOW_LOADS), *basic)[0]["records"] == 100
    assert sample(host, step("deny", ALL_LOADS), *basic)[0]["records"] == 0


CHECKS = [
    no_host_data_in_any_record,
    reserved_bits_are_refused,
    records_have_the_size_asked_for,
    a_filter_cannot_be_got_round,
    *isolation_counting.CHECKS,
]


def every_check_holds(host):
    for check in CHECKS:
        check(host)
    assert host.kernel_complaints() == ""
