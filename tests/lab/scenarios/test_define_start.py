# SPDX-License-Identifier: LGPL-2.1-or-later
import image
import pytest
from cache import kernel
from steps import (
    PRECISE_LOADS,
    define,
    domain,
    locked_mib,
    record_split,
    sampler,
    selftest,
    set_policy,
    share,
    start,
    start_recording,
    take,
)

ONE_LINE = domain().replace(" policy='require'", "")


def test_a_domain_with_the_feature_takes_precise_samples(boot):
    host = boot("icelake-sp", libvirt=True)
    host.run("start-libvirtd")
    define(host, ONE_LINE)
    guest = start(host)
    assert locked_mib(host) >= 320
    [row] = host.json("pebsprobe domains")["domains"]
    assert (row["tier"], row["source"], row["next_start"]) == ("pebs", "live", "allowed")

    outside, inside = (record_split(shell, PRECISE_LOADS, 2003, 40) for shell in (host, guest))
    print(f"precise loads on the host: {dict(outside)}; in the guest: {dict(inside)}")
    assert inside.total() > 1900
    for function in ("hot_a", "hot_b"):
        assert abs(share(inside, function) - share(outside, function)) <= 1

    loads = guest.json("workload labels")["loads"]
    addresses = guest.run("perf script -F ip | sort | uniq -c | sort -rn | head -n 2").split()[1::2]
    assert [int(address, 16) for address in addresses] == loads
    assert guest.kernel_complaints() == host.kernel_complaints() == ""

    # Stock KVM counts no losses, so the suspects are named.
    assert "probably not" in host.run("pebsprobe domains guest")
    host.run("bare-guest host-precise wait >held & until [ -s held ]; do usleep 1000; done")
    report = host.json("pebsprobe domains guest")
    assert [user["name"] for user in report["perf_users"]] == ["bare-guest"]
    assert [reason["id"] for reason in report["domains"][0]["trouble"]] == ["host-uses-perf"]
    host.run("killall bare-guest")

    for watchdog, result in ((1, "unknown"), (0, "ok")):
        host.run(f"echo {watchdog} >/proc/sys/kernel/nmi_watchdog")
        checks = {check["id"]: check["result"] for check in host.json("pebsprobe doctor")["checks"]}
        assert checks["watchdog"] == result

    # The host changes under the stored grant.
    host.run("virsh -q destroy guest")
    host.load_kvm(options="ept=0")
    assert "[ept-disabled]" in host.run("virsh -q start guest", status=1)


def with_lbr_reader():
    guest, files = image.common(), image.Archive()
    guest.copy(kernel("6.12").modules / "msr.ko", "/msr.ko")
    guest.copy(image.PROGRAMS / "read-lbr", "/usr/bin/read-lbr")
    files.add("/guest/initrd", bytes(guest))
    return files


def addresses_of_the_host(host):
    """Those that a new guest finds in the LBR, of the mappings of its own QEMU."""
    found = [int(line, 16) for line in start(host).run("insmod /msr.ko; read-lbr").split()]
    maps = host.run("cut -d' ' -f1 /proc/$(pidof qemu-system-x86_64)/maps").split()
    ranges = [range(*(int(end, 16) for end in line.split("-"))) for line in maps]
    host.run("virsh -q destroy guest")
    return found, [address for address in found if any(address in each for each in ranges)]


def test_a_guest_reads_the_hosts_branches_only_if_the_policy_trusts_it(boot):
    host = boot("icelake-sp", libvirt=True, extra=with_lbr_reader())
    host.run("start-libvirtd")
    host.run("bare-guest host-lbr wait >held & until [ -s held ]; do usleep 1000; done")
    define(host, ONE_LINE)
    assert addresses_of_the_host(host) == ([], [])

    set_policy(host, "<rule leaks='allow'/>")
    define(host, ONE_LINE)
    found, of_qemu = addresses_of_the_host(host)
    print(f"A trusted guest read {len(found)} addresses, {len(of_qemu)} of them in its QEMU.")
    assert of_qemu

    # What is stored now is what the last release stored for every guest.
    host.run("rm /etc/pebsprobe/policy.xml")
    assert addresses_of_the_host(host) == ([], [])
    assert host.json("pebsprobe domains")["domains"][0]["falls_back"]
    [row] = host.json("pebsprobe domains --fix")["domains"]
    assert (row["fixed"], row["falls_back"], row["next_start"]) == (True, False, "allowed")


@pytest.mark.slow
def test_a_reset_during_a_recording_spoils_no_later_profile(boot):
    host = boot("icelake-sp", libvirt=True)
    host.run("start-libvirtd")
    define(host, ONE_LINE)
    guest = start(host)
    work = {"period": 100003, "loads": 20_000_000, "precision": 0}
    expected = take(guest, **work)["samples"]

    def samples_after_a_reset():
        start_recording(guest, sampler(1000003, 1 << 40))
        host.run("virsh -q reset guest && in-guest")
        return take(guest, **work)["samples"]

    assert abs(samples_after_a_reset() - expected) <= 1 < expected
    assert selftest(guest)["warnings"] == []

    # This is what stock KVM does by itself.
    host.run("kill $(pidof pebsprobe-renew)")
    assert samples_after_a_reset() == 0
    assert [item["id"] for item in selftest(guest)["warnings"]] == ["pmu-state-stale"]
