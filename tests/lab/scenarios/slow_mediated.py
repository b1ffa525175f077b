# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our modules on the mediated PMU of Linux 7, and the main scenarios once more with it."""

from functools import partial

import backports
import bare
import costs
import installed
import isolation_arch_pebs
import isolation_pt
import pytest
import slow_move
from bare import step
from figures import write_cell
from isolation import every_check_holds
from isolation_lbr import (
    architectural_lbr_stops_when_it_should,
    no_host_branches_appear,
    the_hosts_branches_are_unharmed,
)
from moving import HERE, NAMED, PEER, Recorder, migrate, start_domain
from slow_life import test_a_guest_profiles_like_the_host
from slow_move import (
    test_a_trace_and_its_records_move_too,
    test_counts_and_branches_move_too,
    test_what_is_owed_arrives_whole,
)
from slow_parity import test_a_guest_profiles_as_the_host_does
from slow_setup import set_up
from slow_smp import test_guests_keep_their_samples_on_two_cpus
from steps import (
    RAW_QEMU,
    define,
    domain,
    give_the_guest_kvm,
    lift_throttling,
    sampler,
    start,
    take,
)
from test_demo import test_adaptive_pebs_works_in_a_guest
from test_verify import meanwhile, verify
from tracing import WITH_PT

__all__ = [
    "test_a_guest_profiles_as_the_host_does",
    "test_a_guest_profiles_like_the_host",
    "test_a_trace_and_its_records_move_too",
    "test_adaptive_pebs_works_in_a_guest",
    "test_counts_and_branches_move_too",
    "test_guests_keep_their_samples_on_two_cpus",
    "test_what_is_owed_arrives_whole",
]
PROFILES = pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])


@pytest.fixture
def boot(boot):
    return partial(boot, linux=backports.kernel(), mediated=True)


@pytest.fixture
def with_modules():
    return backports.add_to


def cost_of_an_exit(host, kvm):
    """For a guest that has taken all that is offered, and uses none of it."""
    host.load_kvm(kvm, "full_pmu=1" if kvm == "ours" else "")
    return bare.run(host, step("time-exits", 2000))[0]


@PROFILES
def test_what_it_costs(boot_ours, profile):
    host = boot_ours(profile)
    outside = costs.sample_and_switch(host)
    sample, switch, exits = costs.in_guest(host, "ours", "full_pmu=1")
    shared = costs.in_guest(host, "ours", "full_pmu=1 enable_mediated_pmu=0")
    idle = cost_of_an_exit(host, "ours") / cost_of_an_exit(host, "stock")

    def times(cost, bare_cost):
        return f"{cost:,.0f} ({cost / bare_cost:.2f} times)"

    rows = {
        "A sample": (f"{outside[0]:,.0f}", times(shared[0], outside[0]), times(sample, outside[0])),
        "Its VM exits": ("", f"{shared[2]:.1f}", f"{exits:.1f}"),
        "A task switch": (
            f"{outside[1]:,.0f}",
            times(shared[1], outside[1]),
            times(switch, outside[1]),
        ),
        "An exit of a guest that does not count": ("", "", f"{idle:.3f} times stock KVM's"),
    }
    print(profile, *rows.items(), sep="\n  ")
    for row, cells in rows.items() if profile == "icelake-sp" else ():
        for column, text in zip(("Host", "Through perf", "Mediated"), cells, strict=True):
            write_cell("mediated.md", row, column, text)
    # These are counts of instructions, which no load on this machine changes.
    assert sample <= 3 * outside[0] and round(exits, 1) <= 3
    assert switch <= 1.3 * outside[1] and idle <= 1.05


@PROFILES
def test_the_host_and_a_guest_sample_at_the_same_time(boot_ours, profile):
    host = boot_ours(profile)
    guest = host.start_qemu(RAW_QEMU)
    work = {"period": 20011, "loads": 20_000_000}
    lift_throttling(guest)
    alone = take(guest, **work)["right"]

    def profile_host(command):
        host.run(f"profile -a -e cycles:ppH -c 100003 sh -c '{command}' >/dev/null")
        return int(host.run("perf script -F ip,sym | grep -c hot_"))

    lift_throttling(host)
    hosts_alone = profile_host("workload split 400")
    sampling = f'in-guest "{sampler(**work)} >result" & workload split 400; wait'
    hosts_beside = profile_host(sampling)
    beside = guest.json("cat result #")
    figures = f"{beside['right']:,} of {alone:,}; the host {hosts_beside:,} of {hosts_alone:,}"
    print(f"{profile}: the guest keeps {figures}")
    assert beside["right"] == beside["samples"] >= 0.99 * alone > 900
    assert hosts_beside == pytest.approx(hosts_alone, rel=0.01) and hosts_alone > 900
    assert guest.kernel_complaints() == host.kernel_complaints() == ""


@PROFILES
def test_a_hostile_guest_gets_nothing_of_the_hosts(boot_ours, profile):
    host = boot_ours(profile, cpus=2)
    every_check_holds(host)
    no_host_branches_appear(host)
    the_hosts_branches_are_unharmed(host)
    if host.profile.golden_cove:
        architectural_lbr_stops_when_it_should(host)
    assert verify(host) == (0, {})
    with meanwhile(host, "host-precise"):
        assert verify(host) == (0, {})
    assert host.kernel_complaints() == ""


def test_a_guest_traces_only_itself(boot_ours):
    host = boot_ours("sierra-forest", options=WITH_PT)
    for check in isolation_pt.CHECKS:
        check(host)
    assert verify(host) == (0, {})
    assert host.kernel_complaints() == ""


def test_a_guest_moves_while_it_records_and_changes_the_mode(boot_movable):
    host = boot_movable("ours", libvirt=True, patience=900)
    host.run("start-libvirtd && virsh -q version && start-peer")
    recorder = Recorder(start_domain(host, NAMED), "ours")
    for mode in (0, 1):
        with recorder.across(f"saved, and restored with enable_mediated_pmu={mode}"):
            host.run("virsh -q save guest saved")
            host.wait_until_kvm_is_unused()
            host.load_kvm("ours", f"full_pmu=1 enable_mediated_pmu={mode}")
            host.run("virsh -q restore saved && rm saved")
            facts = host.json("pebsprobe capture")["facts"]
            assert facts["kvm_intel.enable_mediated_pmu"] == hex(mode)
    with recorder.across("a live move"):
        host.run(migrate(HERE, PEER))
    assert host.kernel_complaints() == ""


def test_every_way_of_saving(boot_movable, tmp_path):
    slow_move.test_saving(boot_movable, tmp_path, "ours", "<cpu mode='host-passthrough'>")


def test_every_way_of_moving(boot_movable):
    slow_move.test_live(boot_movable, "ours", "<cpu mode='host-model'>")


def test_many_moves(boot_movable):
    slow_move.test_many_moves_and_hidden_states(boot_movable, "ours")


def test_an_event_that_is_rarer_than_exits_is_recorded(boot_ours):
    """Each branch of this loop is followed by an exit at which the PMU changes hands."""
    host = boot_ours("icelake-sp")
    steps = [*bare.counter(1, event=0xC4, period=100), *bare.enable(1), step("time-exits", 5040)]
    records, lost = bare.sample(host, *steps, loads=1)
    assert (records["records"], lost) == (49, [])


@pytest.mark.parametrize(("profile", "precision"), [("icelake-sp", 0), ("diamond-rapids", 2)])
def test_a_late_interrupt_reaches_its_owner(boot_ours, profile, precision):
    """It comes after any exit has ended, and both sides take samples."""
    host = boot_ours(profile, skid=8000)
    # Each of its sleeps ends in an exit, and a plain counter stands still until its interrupt.
    work = {"period": 9973, "loads": 5000, "rounds": 3000, "pause": 20000, "precision": precision}
    lift_throttling(host)
    expected = take(host, **work)["samples"]
    guest = host.start_qemu(RAW_QEMU)
    lift_throttling(guest)
    host.run(f"profile -a -e instructions:{'p' * precision}H -c 200003 sleep 600 &")
    host.run("until pidof sleep; do usleep 10000; done")
    assert take(guest, **work)["samples"] >= 0.99 * expected > 1000
    assert guest.kernel_complaints() == host.kernel_complaints() == ""


def wrmsr(index, value):
    data = "".join(f"\\{byte:03o}" for byte in value.to_bytes(8, "little"))
    return f"printf '{data}' | dd of=/dev/cpu/0/msr bs=8 seek={index} oflag=seek_bytes"


@pytest.mark.parametrize("profile", ["icelake-sp", "diamond-rapids"])
def test_pebs_stands_still_in_smm_and_in_a_nested_guest(boot_ours, profile):
    host = boot_ours(profile)
    if host.profile.arch_pebs:
        on = [*isolation_arch_pebs.counter(0, period=100), isolation_arch_pebs.start(0)]
    else:
        on = [*bare.counter(0, period=100), *bare.enable(0)]
    *_, inside, after = bare.run(
        host, *on, step("loads", 50), step("smm", 1000), step("loads", 10_100)
    )
    assert (inside["records"], after["records"]) == (0, 100)

    give_the_guest_kvm(host)
    guest = host.start_qemu(RAW_QEMU)
    guest.run("load-kvm stock")
    # Linux keeps its precise events out of its guests, so this one is made precise behind its back.
    msr, value = (bare.CFG_C0, 1 << 63) if host.profile.arch_pebs else (bare.PEBS_ENABLE, 1)
    guest.write("nest", f"{wrmsr(msr, value)} && bare-guest spin:400000 && {wrmsr(msr, 0)}")
    guest.run("perf stat -a -e r81d0:GH sh nest")
    assert int(host.run("mkdir debug; mount -t debugfs none debug; cat debug/kvm/pebs_nested")) > 0
    assert take(guest, 10007, 1_000_000)["right"] == 99
    assert guest.kernel_complaints() == host.kernel_complaints() == ""


def test_it_says_first_what_keeps_guests_from_starting(boot_ours):
    host = boot_ours("icelake-sp", libvirt=True)
    host.run("start-libvirtd")
    define(host, domain())

    def check_all_say(reason, words):
        assert verify(host)[1]["guest"] == [reason]
        assert words in " ".join(host.run("pebsprobe doctor mediated", status=1).split())
        assert f"[{reason}]" in host.run("virsh -q start guest", status=1)
        refusal = host.run("qemu-system-x86_64 -enable-kvm -nodefaults -display none", status=1)
        assert "busy" in refusal
        assert reason in host.run(f"pebsprobe explain '{refusal.splitlines()[0]}'")

    host.run("echo 1 >/proc/sys/kernel/nmi_watchdog")
    check_all_say("kvm-mediated-watchdog", "kernel.nmi_watchdog=0")
    host.run("pebsprobe check pebs", status=1)
    host.run("echo 0 >/proc/sys/kernel/nmi_watchdog")
    host.run("perf stat -a -e cycles:GH sleep 600 &")
    host.run("until pidof sleep; do usleep 10000; done")
    check_all_say("kvm-mediated-busy", "perf (")
    host.run("killall sleep; while pidof perf; do usleep 10000; done")
    host.run("pebsprobe doctor mediated && pebsprobe check pebs")
    start(host)

    host.run("virsh -q destroy guest")
    host.wait_until_kvm_is_unused()
    for kvm in ("stock", "ours"):
        host.load_kvm(kvm)
        assert bare.run(host, "offer")[0]["capabilities"] == 0x2000
        assert "[kvm-mediated-pmu]" in host.run("pebsprobe check pebs", status=1)


def test_setup_turns_the_mode_on_and_the_watchdog_off(boot):
    files = installed.archive(backports.kernel(), backports.ours())
    host = boot("icelake-sp", libvirt=True, extra=files, mediated=False)
    host.run("depmod; start-libvirtd")

    def mode_and_watchdog():
        switches = "/sys/module/kvm_intel/parameters/enable_mediated_pmu"
        return host.run(f"cat {switches} /proc/sys/kernel/nmi_watchdog").split()

    assert mode_and_watchdog() == ["N", "1"]
    assert set_up(host, "--mediated") == ["options", "reload", "verify"]
    assert set_up(host) == ["verify"]
    assert mode_and_watchdog() == ["Y", "0"]
    define(host, domain())
    assert take(start(host), 10007, 1_000_000)["right"] == 99
    host.run("virsh destroy guest")
    set_up(host, "--undo")
    assert mode_and_watchdog()[0] == "N"
    assert host.kernel_complaints() == ""
