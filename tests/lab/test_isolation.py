# SPDX-License-Identifier: LGPL-2.1-or-later
import bare
import pytest
from bare import (
    ALL_LOADS,
    BASELINE,
    CAPABILITIES,
    DATA_CFG,
    DS_AREA,
    EVTSEL0,
    FIXED_CTRL,
    GPRS,
    LATENCY,
    LBR,
    MEMORY,
    PEBS_ENABLE,
    SLOW_LOADS,
    XMM,
    counter,
    enable,
    sample,
    step,
)

WRITABLE = {
    PEBS_ENABLE: 0x7000000FF,
    DATA_CFG: MEMORY | GPRS | XMM,
    LATENCY: 0xFFFF,
    FIXED_CTRL: 0x11100000BBB,
    DS_AREA: (1 << 47) - 1,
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
        assert records["records"] > 100 and records["groups"] == MEMORY | GPRS | XMM


def reserved_bits_are_refused(host):
    for msr, writable in WRITABLE.items():
        # How wide an address may be depends on the CPU.
        bits = [*range(47), *range(57, 64)] if msr == DS_AREA else range(64)
        for writer in ("write", "set"):
            answers = bare.run(host, *(step(writer, msr, 1 << bit) for bit in bits))
            assert sum(ok << bit for bit, ok in zip(bits, answers, strict=True)) == writable, hex(
                msr
            )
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
    assert (records["sizes"], records["counters"], lost) == ([64, 64], 1, ["pebs_mixed_formats"])

    # What was written while the guest had adaptive PEBS does not outlive it.
    basic = step("set", CAPABILITIES, bare.run(host, "offer")[0]["capabilities"] & ~BASELINE)
    records, _ = sample(
        host, step("set", DATA_CFG, GPRS), basic, *counter(0, adaptive=False), *enable(0)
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


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_a_hostile_guest_gets_nothing_of_the_hosts(boot_ours, profile):
    host = boot_ours(profile)
    checks = [
        no_host_data_in_any_record,
        reserved_bits_are_refused,
        records_have_the_size_asked_for,
        a_filter_cannot_be_got_round,
    ]
    for check in checks:
        check(host)
    assert host.kernel_complaints() == ""

    # The same checks fail where adaptive PEBS is simply switched back on.
    host.load_kvm("leaky")
    with pytest.raises(AssertionError, match="host data in a record"):
        no_host_data_in_any_record(host)
    for check in checks[1:]:
        with pytest.raises(AssertionError):
            check(host)
    assert "[kvm-adaptive-leak]" in host.run("pebsprobe check pebs", status=1)
