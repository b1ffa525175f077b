# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a guest and its VMM can do with Intel PT, and what they cannot."""

import bare
import tracing
from bare import PEBS_ENABLE, counter, step

BASE, POSITION, CTL, STATUS, CR3_MATCH, RANGE0 = 0x560, 0x561, 0x570, 0x571, 0x572, 0x580
RELOAD0, TO_PT = 0x14C1, 1 << 61
ON, TO_TABLE, ERROR, STOPPED = 0x200D, 0x100, 0x10, 0x20
TABLE, OUTPUT, MEMORY_END = 0x4000, 0x20000, 8 << 20  # as in vm.h and bare-guest.c
START = [step("write", BASE, TABLE), step("write", CTL, ON | TO_TABLE)]
STOP = step("write", CTL, 0)
LOOP = step("loads", 6001)
WHOLE = {"taken": 6000, "records": 0, "foreign": 0}


def trace(host, *steps):
    """Runs the steps and then the loop. Returns the trace, its status, and what was withheld."""
    *_, status, _, found, statistics = bare.run(
        host, *steps, LOOP, step("read", STATUS), STOP, "trace", "statistics"
    )
    return found, status & (ERROR | STOPPED), bare.losses(statistics)


def no_host_address_is_in_the_trace(host):
    assert trace(host, *START) == (WHOLE, 0, [])
    assert trace(host, *START, "thread") == (WHOLE, 0, [])
    # Tracing in every ring, through exits and the host's task switches.
    found, _, _ = trace(host, *START, step("loads", 500000), "host-meanwhile")
    assert found == WHOLE | {"taken": 505999}


def only_what_is_offered_is_accepted(host):
    """Not even if the VMM claims every feature, and seven address ranges."""
    claims = [step("leaf", register, 0xFFFFFFFF) for register in (1, 2, 4, 5)]
    fabric, power_events, ptwrite, second_range = 1 << 6, 1 << 4, 1 << 12, 1 << 36
    bad = [
        *((CTL, ON | bits) for bits in (fabric, power_events, ptwrite, second_range, 1 << 63)),
        *((CTL, ON | field) for field in (1 << 14, 15 << 19, 6 << 24, 3 << 32)),
        (STATUS, 1 << 3),
        (BASE, 0x40),
        (BASE, 1 << 62),
        (CR3_MATCH, 1),
        (RANGE0, 1 << 62),
        (RANGE0 + 2, 1),
        (RANGE0 + 7, 1),
    ]
    for how in ("write", "set"):
        answers = bare.run(host, *claims, *(step(how, *write) for write in bad), LOOP)
        assert answers[:-1] == [False] * len(bad), how

    while_on = [step("write", BASE, 0), step("write", POSITION, 0), step("write", CTL, ON)]
    assert bare.run(host, *START, *while_on) == [True, True, False, False, False]
    # Sapphire Rapids lacks this threshold, which QEMU announces all the same.
    assert trace(host, START[0], step("write", CTL, ON | TO_TABLE | 12 << 19)) == (WHOLE, 0, [])


def output_stays_in_the_guests_memory(host):
    """The host has RAM at the first addresses here, and its kernel at the very first."""
    for outside in (0x1000000, 0x8000000, 0xFEE00000, 1 << 38):
        ways = {
            "range": [step("write", BASE, outside), step("write", POSITION, 0xFFFF)],
            "table": [step("write", BASE, outside)],
            "region": [step("poke", TABLE, outside), START[0]],
            "next table": [
                step("poke", TABLE, OUTPUT),
                step("poke", TABLE + 8, outside | 1),
                START[0],
            ],
        }
        for way, steps in ways.items():
            on = step("write", CTL, ON if way == "range" else ON | TO_TABLE)
            assert trace(host, *steps, on)[1:] == (ERROR, []), (way, outside)

    # A region that runs past the end, and a VMM that claims more address bits than the CPU has.
    past_the_end = [step("poke", TABLE, 12 << 6), step("write", POSITION, MEMORY_END - 256 << 32)]
    assert trace(host, *past_the_end, *START)[1] == ERROR
    too_wide = [step("leaf", 8, 0x3034), step("write", BASE, 1 << 51), START[1]]
    assert trace(host, *too_wide)[1] == ERROR


def a_full_buffer_stops_and_a_reset_clears(host):
    found, status, _ = trace(host, *START, step("loads", 1000000))
    assert status == STOPPED and 750000 < found["taken"] < 6 * 0x20000
    reads = [step("read", register) for register in (CTL, STATUS, BASE, POSITION, RANGE0)]
    answers = bare.run(host, step("write", RANGE0, 0x1000), *START, LOOP, "reset", *reads)
    assert answers[-5:] == [0, 0, 0, 0x7F, 0]


def whoever_comes_second_is_told(host):
    lost = ({"taken": 0, "records": 0, "foreign": 0}, ERROR, ["pt_withheld"])
    host.run("perf record -q -a -e intel_pt/branch=0/u -o all.data & echo $! >tracer")
    host.run("until grep -q perf_event /proc/$(cat tracer)/maps; do usleep 1000; done")
    assert trace(host, *START) == lost
    assert "[loss-pt]" in host.run("pebsprobe verify", status=1)
    host.run("kill $(cat tracer); while kill -0 $(cat tracer) 2>/dev/null; do usleep 1000; done")

    # The host traces the VMM's own thread, and gets no more than its own code.
    steps = [*START, LOOP, step("read", STATUS)]
    assert host.run(f"profile -e intel_pt//u bare-guest {' '.join(steps)}").split()[-1] == str(
        ERROR
    )

    whole_host = "profile -a -e intel_pt/branch=0/u true"
    for steps, refused_later in ((START, True), ([*START, STOP], False)):
        # In one command, since a stopped trace keeps the hardware for only a second.
        refusal = host.run(
            f": >waiting; bare-guest {' '.join(steps)} wait >waiting & echo $! >rival; "
            f"until [ $(wc -l <waiting) = {len(steps) + 1} ]; do usleep 1000; done; "
            + whole_host.replace("profile", "perf record -B -N --no-bpf-event"),
            status=255,
        )
        assert "busy" in refusal
        host.run("usleep 1200000")
        host.run(whole_host, status=255 if refused_later else 0)
        host.run("kill $(cat rival); rm waiting")
        host.wait_until_kvm_is_unused()
    host.run(whole_host)


def both_trace_their_own_tasks(host):
    ring = [step("poke", TABLE, OUTPUT | 5 << 6), *START, step("loads", 1 << 31)]
    host.run(f"bare-guest {' '.join(ring)} >/dev/null & echo $! >rival; usleep 20000")
    tracing.check_path(host)
    host.run("kill $(cat rival)")
    host.wait_until_kvm_is_unused()


def records_go_to_the_guests_trace_alone(host):
    precise = [
        step("write", RELOAD0, (1 << 48) - 999),
        *counter(0, adaptive=False, period=999),
        step("write", PEBS_ENABLE, 1 | TO_PT),
        step("write", bare.GLOBAL_CTRL, 1),
    ]
    *_, in_ds, _, found = bare.run(host, *START, *precise, step("loads", 100500), STOP, "trace")
    assert (found["records"], found["foreign"], in_ds["records"]) == (100, 0, 0)

    # With no trace they go nowhere, and the host's own go to its DS area as before.
    assert bare.sample(host, *precise) == (bare.sample(host)[0], [])
    found, _, lost = trace(host, "host-precise", *START, *precise)
    if host.mediated:
        assert (found["records"] > 0, found["foreign"], lost) == (True, 0, [])
    else:
        assert (found, lost) == (WHOLE, ["pebs_host_in_use"])
    assert bare.run(host, step("write", RELOAD0, 1 << 48), step("write", RELOAD0 + 8, 0)) == [
        False,
        False,
    ]
    assert bare.run(host, *precise, "reset", step("read", PEBS_ENABLE), step("read", RELOAD0))[
        -2:
    ] == [0, 0]


CHECKS = [
    no_host_address_is_in_the_trace,
    only_what_is_offered_is_accepted,
    output_stays_in_the_guests_memory,
    a_full_buffer_stops_and_a_reset_clears,
    whoever_comes_second_is_told,
    both_trace_their_own_tasks,
    records_go_to_the_guests_trace_alone,
]
