# SPDX-License-Identifier: LGPL-2.1-or-later
"""A guest's profile through what happens to any guest, on a host with its default settings."""

from statistics import median

import pytest
from figures import note
from steps import (
    RAW_QEMU,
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
# A few times perf's default rate. Linux throttles a far higher one, and sooner in a guest.
BUSY = {"period": 100003, "loads": 20_000_000}
NAP = 20000
HERTZ = 1000
PROFILES = pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])


def start_domain(host):
    assert host.run("cat /proc/sys/kernel/nmi_watchdog") == ("0\n" if host.mediated else "1\n")
    host.run("start-libvirtd")
    define(host, domain().replace(" policy='require'", ""))
    return start(host)


def check_alike(what, outside, inside):
    """Returns the figures."""
    counts = f"{outside['samples']:,} / {inside['samples']:,}"
    print(f"  {what}, samples of the host / the guest: {counts}")
    assert outside["throttled"] == inside["throttled"] == 0
    # Linux restarts a counter at least 2 events short of its overflow, and the third records.
    assert outside["samples"] >= 100 or what.startswith(("1 between", "2 between"))
    assert inside["samples"] == pytest.approx(outside["samples"], rel=0.01), what
    assert inside["right"] == inside["samples"], what
    assert inside["count"] == pytest.approx(outside["count"], rel=0.01), what
    return counts


def compare(what, host, **work):
    return check_alike(what, take(host, **work), take(host.guest, **work))


class RateDiffers(AssertionError):
    pass


def check_frequency_mode(host, loads):
    """Compares samples per second, since a sleep takes a guest longer."""
    rates, counts = [], []
    for shell in (host, host.guest):
        runs = [take(shell, -HERTZ, loads, 400, NAP) for _ in range(3)]
        assert all(run["right"] == run["samples"] for run in runs)
        counts.append(median(run["count"] for run in runs))
        rates.append(median(run["samples"] * 1e9 / run["nanoseconds"] for run in runs))
    outside, inside = rates
    measure = f"Samples a second at {HERTZ} Hz, with {loads} between sleeps, host / guest"
    note(host, measure, f"{outside:,.0f} / {inside:,.0f}")

    assert counts[1] == pytest.approx(counts[0], rel=0.01)
    if inside != pytest.approx(outside, rel=0.1):
        raise RateDiffers(f"{outside:.0f} a second on the host, and {inside:.0f} in the guest")


def check_profiles(what, host):
    """Ordinary sampling comes first, since a precise event rewrites what may be left over."""
    outside, inside = (take(shell, **BUSY, precision=0) for shell in (host, host.guest))
    assert inside["samples"] == pytest.approx(outside["samples"], rel=0.01), what
    compare(what, host, **BUSY)
    assert host.guest.kernel_complaints() == ""


def reset_while_recording(host, fields=0):
    # A throttled event would have PEBS off for most of the time.
    start_recording(host.guest, sampler(1000003, 1 << 40, fields=fields))
    host.run("virsh -q reset guest && in-guest")


def check_plain_perf_record(host):
    """perf picks precise cycles, whose first choice of counter the host's watchdog holds."""
    outside, inside = (
        int(shell.run("profile workload split 150 2>log; perf script -F ip,sym | grep -c hot_"))
        for shell in (host, host.guest)
    )
    print(f"  plain perf record: {outside} samples on the host, {inside} in the guest")
    assert outside > 100 and inside == pytest.approx(outside, rel=0.1)
    assert "precise_ip: 3" in host.guest.run("perf evlist -v")


@PROFILES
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

    # Near perf's default rate. Any Linux guest throttles a higher one once the host has preempted
    # its interrupt handler, as virsh does here.
    long = {"period": 200003, "loads": 60_000_000}
    start_recording(guest, sampler(**long))
    assert host.run("virsh -q suspend guest; sleep 0.1; virsh -q domstate guest") == "paused\n"
    host.run("virsh -q resume guest")
    assert guest.run("cat recording") == ""
    inside = finish_recording(guest)
    counts = check_alike("across a suspend", take(host, **long), inside)
    note(host, "Samples across a suspend, host / guest", counts)

    for loads, period in ((1, 7), (2, 13), (47, 131), (500, 1009)):
        work = {"period": period, "loads": loads, "rounds": 600, "pause": NAP}
        counts = compare(f"{loads} between sleeps", host, **work)
        note(host, f"Samples with {loads} between sleeps, host / guest", counts)
    for loads in (1, 2, 47):
        check_frequency_mode(host, loads)

    assert selftest(guest)["warnings"] == []
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
    [row] = host.json("pebsprobe domains")["domains"]
    assert row["trouble"] == []


@PROFILES
def test_frequency_mode_in_long_bursts(boot_ours, profile, request):
    host = boot_ours(profile)
    if host.linux.release.startswith("6.12."):
        reason = (
            "Linux 6.12 sets the period from the time between the first few samples. In a burst "
            "that is what a sample takes, so the host falls further short of its rate than a guest."
        )
        request.applymarker(pytest.mark.xfail(reason=reason, raises=RateDiffers, strict=True))
    host.start_qemu(RAW_QEMU)
    check_frequency_mode(host, 500)
