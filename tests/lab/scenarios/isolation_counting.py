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
    OFFMODULE0,
    PMC0,
    SLOTS,
    step,
)

MISSES = 10000
READS, OWNERSHIP, CODE = 1, 2, 4
FETCH_MISSED, STARVED_2_CYCLES = 0x12, 0x206
TOPDOWN = [step("write", FIXED_CTRL, 0x1000), step("write", GLOBAL_CTRL, 1 << 48 | 1 << 35)]
READ_TOPDOWN = [step("rdpmc", 1 << 30 | 3), step("rdpmc", 1 << 29), step("read", METRICS)]


def offcore_events(host):
    """Each with its register."""
    if host.profile.arch_pebs:
        return {0x2A | 0x100 << n: OFFMODULE0 + n for n in range(4)}
    first, second = (0x012A, 0x012B) if host.profile.golden_cove else (0x01B7, 0x01BB)
    return {first: OFFCORE0, second: OFFCORE1}


def requests(host):
    """Values for reads, for ownership and for code, whoever answers."""
    return [kind | 1 << (62 if host.profile.arch_pebs else 16) for kind in (READS, OWNERSHIP, CODE)]


def frontend_event(host):
    return 0x03C6 if host.profile.redwood_cove else 0x01C6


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
    reads, ownership, code = requests(host)
    for event, register in offcore_events(host).items():
        for value, thousands in ((reads, 10), (ownership, 0), (reads | code, 20), (READS, 0)):
            assert count(host, *counting(event, register, value)) == (thousands, [])
        # A new value takes effect on a counter that is running.
        running = [*counting(event, register, reads), step("misses", MISSES)]
        assert count(host, *running, step("write", register, reads | code)) == (30, [])
    for value, thousands in ((FETCH_MISSED, 10), (STARVED_2_CYCLES, 20), (0x11, 0)):
        assert count(host, *counting(frontend_event(host), FRONTEND, value)) == (thousands, [])


def extra_registers_are_shared(host):
    events, frontend = offcore_events(host), frontend_event(host)
    first, second, *_ = events
    reads, _, code = requests(host)
    one = [step("host-count", first, reads | code)]
    both = [*one, step("host-count", second, code)]
    front = [step("host-count", frontend, STARVED_2_CYCLES)]
    offcore = counting(first, events[first], reads)
    missed = counting(frontend, FRONTEND, FETCH_MISSED)
    for hosts, guests, expected in (
        (one, offcore, (10, [])),
        (both, offcore, (10, []) if host.mediated else (0, ["offcore_withheld"])),
        (front, counting(frontend, FRONTEND, STARVED_2_CYCLES), (20, [])),
        (front, missed, (10, []) if host.mediated else (0, ["frontend_withheld"])),
    ):
        assert count(host, *hosts, *guests) == expected
        steps = [*hosts, *guests, step("misses", MISSES), step("host-misses", MISSES)]
        assert 2 * MISSES <= bare.run(host, *steps)[-1][0] < 2.2 * MISSES

    looks = [step("read", register) for register in (*events.values(), FRONTEND)]
    assert set(bare.run(host, *both, *front, *looks)) == {0}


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
        (counting(*min(offcore_events(host).items()), requests(host)[0]), "offcore_withheld"),
        (counting(frontend_event(host), FRONTEND, FETCH_MISSED), "frontend_withheld"),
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
