# SPDX-License-Identifier: LGPL-2.1-or-later
from steps import PRECISE_LOADS, define, domain, locked_mib, record_split, share, start


def test_a_domain_with_the_feature_takes_precise_samples(boot):
    host = boot("icelake-sp", libvirt=True)
    host.run("start-libvirtd")
    define(host, domain().replace(" policy='require'", ""))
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
