# SPDX-License-Identifier: LGPL-2.1-or-later
import bare
import pytest
from bare import ALL_LOADS, GLOBAL_CTRL, PMC0, counter, enable, sample, step
from figures import note

VIRTUAL_LBR = 0x1B00  # perf keeps this number for itself, and refuses it as a precise event
SHORT_PERIOD = 127


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_no_loss_is_silent(boot_ours, profile):
    host = boot_ours(profile)
    check_each_cause_is_counted(host)
    check_a_guest_gets_the_counter_that_it_programmed(host)
    check_no_record_is_invented(host)
    check_few_events_between_stops(host)
    check_short_period(host)
    check_dropped_ept_entries(host)
    assert host.kernel_complaints() == ""

    host.load_kvm("stock")
    steps = [*counter(0, adaptive=False, period=SHORT_PERIOD), *enable(0)]
    records, _ = sample(host, *steps, loads=1000 * (SHORT_PERIOD + 1))
    print(f"{profile}: period {SHORT_PERIOD} on stock KVM gives {records['records']} of 1000")


def check_each_cause_is_counted(host):
    first = [*counter(0), *enable(0)]
    records, lost = sample(host, *first)
    assert (records["records"], lost) == (100, [])

    provocations = {
        "pebs_cross_mapped": [*counter(5), *enable(5)],  # only 0 to 3 count loads
        "pebs_not_scheduled": [step("host-pin", ALL_LOADS)] * 4 + first,
        "pebs_host_in_use": ["host-precise", *first],
        "pebs_create_failed": [*counter(0, VIRTUAL_LBR), *enable(0)],
    }
    for statistic, steps in provocations.items():
        records, lost = sample(host, *steps)
        assert (records["records"], lost) == (0, [statistic])


def check_a_guest_gets_the_counter_that_it_programmed(host):
    """Perf would put each of these elsewhere. The host's watchdog is on fixed counter 1."""
    for index, others in ((2, 0), (3, 0), (0, 1), (1, 3), (33, 0)):
        pinned = [step("host-pin", ALL_LOADS)] * others
        loads = 100500 if index < 32 else 33500
        records, lost = sample(host, *pinned, *counter(index), *enable(index), loads=loads)
        assert (records["records"], records["counters"], lost) == (100, 1 << index, [])


def check_no_record_is_invented(host):
    """A counter that is reloaded with 0 is 2^48 events from its next record."""
    steps = [*counter(1), step("reload", 1, 0), *enable(1)]
    restart = [step("loads", 2000), step("write", GLOBAL_CTRL, 0), step("write", GLOBAL_CTRL, 2)]
    assert sum(answer["records"] for answer in bare.run(host, *steps, *restart * 5)[4::3]) == 1


def check_few_events_between_stops(host):
    """The counter keeps its course, though it is stopped and started again all the time."""
    for index in (0, 1):
        for loads in (1, 2, 47):
            steps = [*counter(index, period=9), *enable(index), step("loads", 500)]
            steps += [step("write", PMC0 + index, (1 << 48) - 9)]
            restart = [step("write", GLOBAL_CTRL, value) for value in (0, 1 << index)]
            steps += [*restart, step("loads", loads)] * 60
            # An interrupt may delay the records, as check_short_period() allows.
            for _ in range(20):
                *answers, value, statistics = bare.run(
                    host, *steps, step("read", PMC0 + index), "statistics"
                )
                if statistics["irq_exits"] == 0:
                    break
            records = sum(answer["records"] for answer in answers[8::3])
            assert (records, value) == (6 * loads, (1 << 48) - 9), (index, loads)


def check_short_period(host):
    """The counter is always near its overflow, also whenever the vCPU is preempted."""
    periods = 50000
    host.run("while :; do usleep 200; done & echo $! >rival")
    *_, records, statistics = bare.run(
        host,
        *counter(0, period=SHORT_PERIOD),
        *enable(0),
        step("loads", periods * (SHORT_PERIOD + 1)),  # one more, which takes the record
        "statistics",
    )
    host.run("kill $(cat rival)")
    preemptions = statistics["preemption_reported"] + statistics["preemption_other"]
    measure = f"Records of {periods:,} at period {SHORT_PERIOD}, and preemptions meanwhile"
    note(host, measure, f"{records['records']:,} and {preemptions}")
    assert preemptions > 0 and statistics["irq_exits"] > 0

    # An EPT violation or an interrupt can delay all later records by an event or two.
    delay = 2 * (statistics["pf_fixed"] + statistics["irq_exits"])
    assert periods - delay // SHORT_PERIOD - 1 <= records["records"] <= periods


def check_dropped_ept_entries(host):
    def interruptions():
        return (host.folder / "emulator.log").read_text().count("interrupted a record")

    def interruptions_of_a_whole_run():
        before = interruptions()
        steps = [*counter(1, period=1008), *enable(1)]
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
    note(
        host,
        "Records that a dropped EPT entry interrupted, of 60,000; none is lost",
        str(from_drops),
    )
    assert from_drops > 30
