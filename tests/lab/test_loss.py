# SPDX-License-Identifier: LGPL-2.1-or-later
import bare
import pytest
from bare import ALL_LOADS, counter, enable, sample, step

VIRTUAL_LBR = 0x1B00  # perf keeps this number for itself, and refuses it as a precise event
SHORT_PERIOD = 127


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_no_loss_is_silent(boot_ours, profile):
    host = boot_ours(profile)
    check_each_cause_is_counted(host)
    check_short_period(host, profile)
    check_dropped_ept_entries(host, profile)
    assert host.kernel_complaints() == ""

    host.load_kvm("stock")
    steps = [*counter(0, adaptive=False, period=SHORT_PERIOD), *enable(0)]
    records, _ = sample(host, *steps, loads=1000 * SHORT_PERIOD)
    print(f"{profile}: period {SHORT_PERIOD} on stock KVM gives {records['records']} of 1000")


def check_each_cause_is_counted(host):
    first = [*counter(0), *enable(0)]
    records, lost = sample(host, *first)
    assert (records["records"], lost) == (100, [])

    provocations = {
        "pebs_cross_mapped": [*counter(2), *enable(2)],
        "pebs_not_scheduled": [step("host-pin", ALL_LOADS)] * 4 + first,
        "pebs_host_in_use": ["host-precise", *first],
        "pebs_create_failed": [*counter(0, VIRTUAL_LBR), *enable(0)],
    }
    for statistic, steps in provocations.items():
        records, lost = sample(host, *steps)
        assert (records["records"], lost) == (0, [statistic])


def check_short_period(host, profile):
    """The counter is always near its overflow, also whenever the vCPU is preempted."""
    periods = 50000
    host.run("while :; do usleep 200; done & echo $! >rival")
    *_, records, statistics = bare.run(
        host,
        *counter(0, period=SHORT_PERIOD),
        *enable(0),
        step("loads", periods * SHORT_PERIOD),
        "statistics",
    )
    host.run("kill $(cat rival)")
    preemptions = statistics["preemption_reported"] + statistics["preemption_other"]
    print(
        f"{profile}: period {SHORT_PERIOD} gives {records['records']} of {periods} records, "
        f"with {preemptions} preemptions"
    )
    assert preemptions > 0 and statistics["irq_exits"] > 0

    # An EPT violation delays all later records by an event. On Sapphire Rapids a preemption delays
    # them by up to 127, since no period there may start shorter than 128.
    delay = statistics["pf_fixed"] + preemptions * (127 if profile == "sapphire-rapids" else 1)
    assert periods - delay // SHORT_PERIOD - 1 <= records["records"] <= periods


def check_dropped_ept_entries(host, profile):
    def interruptions():
        return (host.folder / "emulator.log").read_text().count("interrupted a record")

    def interruptions_of_a_whole_run():
        before = interruptions()
        # Counter 1, since on Sapphire Rapids an owed record can come 127 events late on counter 0.
        steps = [*counter(0, period=1 << 40), *counter(1, period=1009), *enable(0, 1)]
        # Each interruption delays all later records by an event or two.
        records, lost = sample(host, *steps, loads=20000 * 1009 + 1000)
        assert (records["records"], lost) == (20000, [])
        return interruptions() - before

    from_filling_the_buffer = interruptions_of_a_whole_run()
    # Switching this parameter drops every EPT entry.
    host.run(
        "while :; do for v in force off; do "
        "echo $v >/sys/module/kvm/parameters/nx_huge_pages; usleep 500; "
        "done; done & echo $! >zapper"
    )
    from_drops = sum(interruptions_of_a_whole_run() - from_filling_the_buffer for _ in range(3))
    host.run("kill $(cat zapper)")
    print(f"{profile}: 3 times 20000 of 20000 records, {from_drops} interrupted by dropped entries")
    assert from_drops > 30
