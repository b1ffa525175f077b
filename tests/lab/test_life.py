# SPDX-License-Identifier: LGPL-2.1-or-later
"""A guest's profile through what happens to any guest, on a host with its default settings."""

import pytest
from steps import (
    define,
    domain,
    finish_recording,
    sampler,
    selftest,
    start,
    start_recording,
    take,
)

DATA_ADDRESS = 8
BUSY = {"period": 20011, "loads": 10_000_000}
NAP = 20000


def start_domain(host):
    assert host.run("cat /proc/sys/kernel/nmi_watchdog") == "1\n"
    host.run("start-libvirtd")
    define(host, domain().replace(" policy='require'", ""))
    return start(host)


def check_alike(what, outside, inside, tolerance=0.01):
    print(f"  {what}: {outside['samples']} samples on the host, {inside['samples']} in the guest")
    assert outside["samples"] >= 100
    assert inside["samples"] == pytest.approx(outside["samples"], rel=tolerance), what
    assert inside["right"] == inside["samples"], what
    assert inside["count"] == pytest.approx(outside["count"], rel=0.01), what


def compare(what, host, tolerance=0.01, **work):
    check_alike(what, take(host, **work), take(host.guest, **work), tolerance)


def check_profiles(what, host):
    """Ordinary sampling comes first, since a precise event rewrites what may be left over."""
    outside, inside = (take(shell, **BUSY, precision=0) for shell in (host, host.guest))
    assert inside["samples"] == pytest.approx(outside["samples"], rel=0.01), what
    compare(what, host, **BUSY)
    assert host.guest.kernel_complaints() == ""


def reset_while_recording(host, fields=0):
    start_recording(host.guest, sampler(20011, 1 << 40, fields=fields))
    host.run("virsh -q reset guest && in-guest")


def check_plain_perf_record(host):
    """perf picks precise cycles, whose first choice of counter the host's watchdog holds."""
    outside, inside = (
        int(shell.run("profile workload split 100 2>log; perf script -F ip,sym | grep -c hot_"))
        for shell in (host, host.guest)
    )
    print(f"  plain perf record: {outside} samples on the host, {inside} in the guest")
    assert outside > 100 and inside == pytest.approx(outside, rel=0.1)
    assert "precise_ip: 3" in host.guest.run("perf evlist -v")


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_a_guest_profiles_like_the_host(boot_ours, profile):
    host = boot_ours(profile, libvirt=True)
    guest = start_domain(host)
    print(profile)
    check_plain_perf_record(host)

    compare("with data addresses", host, **BUSY, fields=DATA_ADDRESS)
    guest.run("reboot -f")
    check_profiles("after a reboot", host)
    reset_while_recording(host, DATA_ADDRESS)
    check_profiles("after a reset", host)

    long = BUSY | {"loads": 60_000_000}
    start_recording(guest, sampler(**long))
    assert host.run("virsh -q suspend guest; sleep 0.1; virsh -q domstate guest") == "paused\n"
    host.run("virsh -q resume guest")
    assert guest.run("cat recording") == ""
    inside = finish_recording(guest)
    check_alike("across a suspend", take(host, **long), inside)

    for loads, period in ((1, 7), (2, 13), (47, 211), (500, 1009)):
        naps = {"loads": loads, "rounds": 1000, "pause": NAP}
        compare(f"{loads} between sleeps", host, period=period, **naps)
        compare(f"{loads} between sleeps, by frequency", host, 0.1, period=-1000, **naps)

    assert selftest(guest)["warnings"] == []
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
    [row] = host.json("pebsprobe domains")["domains"]
    assert row["trouble"] == []


def test_what_stock_kvm_keeps_is_named(boot):
    host = boot("icelake-sp", libvirt=True)
    assert "kvm-keeps-pmu-state" in [item["id"] for item in host.json("pebsprobe host")["warnings"]]
    guest = start_domain(host)
    assert selftest(guest)["warnings"] == []

    reset_while_recording(host)
    assert take(guest, **BUSY, precision=0)["samples"] == 0
    assert [item["id"] for item in selftest(guest)["warnings"]] == ["pmu-state-stale"]
