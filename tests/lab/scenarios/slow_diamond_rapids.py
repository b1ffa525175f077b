# SPDX-License-Identifier: LGPL-2.1-or-later
"""Architectural PEBS. That takes Linux 7 on the host and in the guest, and the mediated PMU."""

import backports
import isolation_arch_pebs
import pytest
import slow_life
import slow_mediated
import slow_parity
import slow_verdicts
import test_demo
import test_one_move
from cache import kernel
from image import Archive
from isolation_lbr import (
    architectural_lbr_stops_when_it_should,
    no_host_branches_appear,
    the_hosts_branches_are_unharmed,
)
from jobs import try_jobs
from slow_mediated import boot, with_modules
from steps import RAW_QEMU, lift_throttling, selftest, states, take
from test_verify import meanwhile, verify, writes_to_pebs_enable
from tracing import WITH_PT

__all__ = ["boot", "with_modules"]
PROFILE = "diamond-rapids"


def test_the_host_samples_and_stock_kvm_gives_no_pebs(boot):
    host = boot(PROFILE, mediated=False)
    assert "Architectural PEBS" in host.run("dmesg")
    slow_verdicts.check_verdict(host, "arch-pebs", "7.3")
    assert host.guest.kernel_complaints() == host.kernel_complaints() == ""


@pytest.mark.parametrize(
    ("options", "missing"),
    [
        (WITH_PT, {"pebs-via-pt"}),
        ("adaptive_pebs=1", {"lbr", "offcore", "frontend", "topdown", *slow_verdicts.NO_PT}),
    ],
)
def test_the_verdict(boot_ours, options, missing):
    slow_verdicts.test_the_verdict_on_our_modules_is_what_a_guest_finds(
        boot_ours, PROFILE, options, missing
    )


def test_without_the_mediated_pmu_there_is_only_the_lbr(boot_ours):
    host = boot_ours(PROFILE, mediated=False)
    promised = states(host.json("pebsprobe host"))
    assert {name for name, state in promised.items() if state == "yes"} == {"counters", "lbr"}
    assert "setup --mediated" in host.run("pebsprobe check pebs", status=1)
    assert writes_to_pebs_enable(host) == 0
    assert states(selftest(host.start_qemu(RAW_QEMU))) == promised


def test_the_demo(boot_ours):
    test_demo.test_adaptive_pebs_works_in_a_guest(boot_ours, PROFILE)


def test_parity(boot_ours):
    slow_parity.test_a_guest_profiles_as_the_host_does(boot_ours, PROFILE)


def test_the_jobs(boot_ours):
    host = boot_ours(PROFILE, options=WITH_PT, libvirt=True)
    host.run("start-libvirtd")
    assert set(slow_parity.check_jobs(host, try_jobs(host), PROFILE).values()) == {"yes"}


def test_a_live_move(boot_movable):
    test_one_move.test_a_guest_with_a_named_model_moves_while_it_records(boot_movable, PROFILE)


def test_both_sample_at_once(boot_ours):
    slow_mediated.test_the_host_and_a_guest_sample_at_the_same_time(boot_ours, PROFILE)


def test_isolation_and_verify(boot_ours):
    host = boot_ours(PROFILE, cpus=2)
    for check in isolation_arch_pebs.CHECKS:
        check(host)
    no_host_branches_appear(host)
    the_hosts_branches_are_unharmed(host)
    architectural_lbr_stops_when_it_should(host)

    assert verify(host) == (0, {}) and writes_to_pebs_enable(host) > 0
    with meanwhile(host, "host-precise"):
        assert verify(host) == (0, {})
    host.load_kvm("ours", "full_pmu=1 ept=0")
    assert writes_to_pebs_enable(host) == 0

    host.load_kvm("stock")
    with pytest.raises(AssertionError, match="sampler"):
        isolation_arch_pebs.the_hosts_configuration_stays_out(host)
    assert "[kvm-mediated-arch-pebs]" in host.run("pebsprobe check counters", status=1)
    assert host.kernel_complaints() == ""


def test_a_task_that_sleeps_keeps_its_samples(boot_ours):
    host = boot_ours(PROFILE)
    guest = host.start_qemu(RAW_QEMU)
    for work in (
        {"period": 683, "loads": 47, "rounds": 3000, "pause": 20000},
        {"period": 1009, "loads": 300_000},
    ):
        taken = []
        for shell in (host, guest):
            lift_throttling(shell)
            taken.append(take(shell, **work)["right"])
        assert taken[0] > 200 and taken[1] == pytest.approx(taken[0], abs=2)
    assert guest.kernel_complaints() == host.kernel_complaints() == ""


def test_a_guest_reboots(boot_ours):
    host = boot_ours(PROFILE, libvirt=True)
    guest = slow_life.start_domain(host)
    slow_life.compare("at first", host, **slow_life.BUSY, fields=slow_life.DATA_ADDRESS)
    guest.run("reboot -f")
    slow_life.check_profiles("after a reboot", host)
    slow_life.reset_while_recording(host, slow_life.DATA_ADDRESS)
    slow_life.check_profiles("after a reset", host)
    assert host.kernel_complaints() == ""


def test_an_older_guest_counts_and_is_told_why_it_has_no_pebs(boot):
    files = backports.add_to(Archive())
    files.copy(kernel("6.12").vmlinux, "/guest/vmlinux")
    host = boot(PROFILE, "ours", "full_pmu=1", extra=files)
    found = selftest(host.start_qemu(RAW_QEMU))["capabilities"]
    assert found["counters"]["state"] == "yes"
    assert [reason["id"] for reason in found["pebs"]["reasons"]] == ["guest-kernel-too-old"]
    assert host.guest.kernel_complaints() == host.kernel_complaints() == ""
