# SPDX-License-Identifier: LGPL-2.1-or-later
"""The extra registers and the top-down metrics, while the host uses them too."""

import bare
from bare import (
    ALL_LOADS,
    EVTSEL0,
    FIXED_CTRL,
    FRONTEND,
    GLOBAL_CTRL,
    METRICS,
    OFFCORE0,
    OFFCORE1,
    PMC0,
    SLOTS,
    step,
)

MISSES = 10000
READS, OWNERSHIP, CODE = 0x10001, 0x10002, 0x10004
FRONTEND_RETIRED, FETCH_MISSED, STARVED_2_CYCLES = 0x01C6, 0x12, 0x206
TOPDOWN = [step("write", FIXED_CTRL, 0x1000), step("write", GLOBAL_CTRL, 1 << 48 | 1 << 35)]
READ_TOPDOWN = [step("rdpmc", 1 << 30 | 3), step("rdpmc", 1 << 29), step("read", METRICS)]


def offcore_events(host):
    return (0x012A, 0x012B) if host.profile.golden_cove else (0x01B7, 0x01BB)


def counting(event, register, value):
    control = step("write", EVTSEL0, event | 0x420000)
    return [step("write", register, value), control, step("write", GLOBAL_CTRL, 1)]


def count(host, *steps):
    """What the guest counts in thousands of misses, and the statistics that rose."""
    *_, counted, statistics = bare.run(
        host, *steps, step("misses", MISSES), step("read", PMC0), "statistics"
    )
    return round(counted / 1000), bare.losses(statistics)


def counts_follow_the_value(host):
    for event, register in zip(offcore_events(host), (OFFCORE0, OFFCORE1), strict=True):
        for value, thousands in ((READS, 10), (OWNERSHIP, 0), (READS | CODE, 20), (1, 0)):
            assert count(host, *counting(event, register, value)) == (thousands, [])
        # A new value takes effect on a counter that is running.
        running = [*counting(event, register, READS), step("misses", MISSES)]
        assert count(host, *running, step("write", register, READS | CODE)) == (30, [])
    for value, thousands in ((FETCH_MISSED, 10), (STARVED_2_CYCLES, 20), (0x11, 0)):
        assert count(host, *counting(FRONTEND_RETIRED, FRONTEND, value)) == (thousands, [])


def extra_registers_are_shared(host):
    first, second = offcore_events(host)
    one = [step("host-count", first, READS | CODE)]
    both = [*one, step("host-count", second, CODE)]
    front = [step("host-count", FRONTEND_RETIRED, STARVED_2_CYCLES)]
    offcore = counting(first, OFFCORE0, READS)
    missed = counting(FRONTEND_RETIRED, FRONTEND, FETCH_MISSED)
    for hosts, guests, expected in (
        (one, offcore, (10, [])),
        (both, offcore, (10, []) if host.mediated else (0, ["offcore_withheld"])),
        (front, counting(FRONTEND_RETIRED, FRONTEND, STARVED_2_CYCLES), (20, [])),
        (front, missed, (10, []) if host.mediated else (0, ["frontend_withheld"])),
    ):
        assert count(host, *hosts, *guests) == expected
        steps = [*hosts, *guests, step("misses", MISSES), step("host-misses", MISSES)]
        assert 2 * MISSES <= bare.run(host, *steps)[-1][0] < 2.2 * MISSES

    reads = [step("read", register) for register in (OFFCORE0, OFFCORE1, FRONTEND)]
    assert bare.run(host, *both, *front, *reads) == [0, 0, 0]


def measure(host, *steps):
    """The slots in hundreds of thousands, the four shares, and the statistics that rose."""
    *_, slots, metrics, same, statistics = bare.run(host, *steps, *READ_TOPDOWN, "statistics")
    assert metrics is not None and metrics == same
    return round(slots / 1e5), list(metrics.to_bytes(8, "little")[:4]), bare.losses(statistics)


def check_shares(measured, hundred_thousands, twelfths):
    slots, shares, lost = measured
    assert (slots, lost) == (hundred_thousands, [])
    assert all(abs(s - 255 * t / 12) <= 1.5 for s, t in zip(shares, twelfths, strict=True)), shares


def the_metrics_are_the_guests_own(host):
    """Of a loop's 12 slots, 9 retire, its branch wastes 2, and its load 1."""
    loads = step("loads", 100_000)
    check_shares(measure(host, *TOPDOWN, loads), 12, (9, 0, 2, 1))
    # Short runs add up, however large the sum is by then.
    misses = [step("misses", 200)] * 300
    check_shares(measure(host, *TOPDOWN, loads, *misses), 24, (9, 0, 1.6, 1.4))
    restored = [step("write", SLOTS, 1_200_000), step("write", METRICS, 0xFF00)]
    check_shares(measure(host, *restored, *TOPDOWN, loads), 24, (4.5, 6, 1, 0.5))

    hosts = [step("host-count", 0x400, 0), step("host-join", 0x8300)]
    beside = measure(host, *hosts, *TOPDOWN, loads)
    if host.mediated:
        check_shares(beside, 12, (9, 0, 2, 1))
    else:
        assert beside == (0, [0] * 4, ["topdown_withheld"])
    for steps in ([*hosts, *TOPDOWN, loads], [*TOPDOWN, loads, *hosts, loads]):
        slots, backend = bare.run(host, *steps, step("host-misses", 10 * MISSES))[-1]
        assert 160 * MISSES <= slots < 170 * MISSES and abs(backend / slots - 3 / 16) < 0.01


def a_filter_denies_what_it_cannot_see(host):
    deny = step("deny", ALL_LOADS)
    for steps, statistic in (
        (counting(offcore_events(host)[0], OFFCORE0, READS), "offcore_withheld"),
        (counting(FRONTEND_RETIRED, FRONTEND, FETCH_MISSED), "frontend_withheld"),
    ):
        assert count(host, deny, *steps) == count(host, *steps, deny) == (0, [statistic])

    loads = step("loads", 50_000)
    for steps in ([deny, *TOPDOWN, loads, loads], [*TOPDOWN, loads, deny, loads]):
        assert measure(host, *steps) == (12, [0] * 4, ["topdown_withheld"])


CHECKS = [
    counts_follow_the_value,
    extra_registers_are_shared,
    the_metrics_are_the_guests_own,
    a_filter_denies_what_it_cannot_see,
]
