# SPDX-License-Identifier: LGPL-2.1-or-later
import re

from figures import note
from marks import on_profiles
from steps import (
    PRECISE_LOADS,
    define,
    domain,
    lift_throttling,
    record_split,
    reported_samples,
    selftest,
    share,
    start,
    states,
    take,
)

WEIGHTS = 1 << 24  # the retire latency is the third


@on_profiles("icelake-sp", slow=["sapphire-rapids", "granite-rapids"])
def test_adaptive_pebs_works_in_a_guest(boot_ours, profile):
    # An interrupt comes 52 instructions late, so only a record can have the right address.
    host = boot_ours(profile, libvirt=True)
    promised = states(host.json("pebsprobe host"))
    assert promised["pebs-adaptive"] == promised["pebs-mem"] == "yes"
    host.run("start-libvirtd")
    define(host, domain())
    guest = start(host)

    outside, inside = record_attached(host), record_attached(guest)
    counts = f"{outside.total():,} / {inside.total():,}"
    note(host, "`instructions:ppp` samples, host / guest", counts)
    shares = f"{share(outside, 'hot_a'):.2f}% / {share(inside, 'hot_a'):.2f}%"
    note(host, "Share of the hotter function, host / guest", shares)
    assert inside.total() >= max(20000, 0.99 * outside.total())
    for function in ("hot_a", "hot_b"):
        assert abs(share(inside, function) - share(outside, function)) <= 0.15

    labels = guest.json("workload labels")
    precise, plain = (share_on_loads(guest, labels, suffix) for suffix in ("upp", "u"))
    print(f"  samples of loads that are on the load: {precise:.0%} precise, {plain:.0%} not")
    assert precise == 1 and plain < 0.01
    assert record_split(guest, "cycles:pp", 10007, 20)["hot_a"] > 740

    # This checks exact IPs, data addresses and changing register values, sample by sample.
    report = selftest(guest)
    assert states(report) == promised
    for name in ("instructions:ppp", "cycles:pp", "data-address", "registers", "load-latency"):
        assert report["tests"][name]["right"] >= report["tests"][name]["seen"] - 1 >= 40, name

    check_perf_mem(guest, labels)
    for shell in (host, guest):
        timed = take(shell, 10007, 1_000_000, fields=WEIGHTS)
        assert (timed["samples"], timed["right"]) == (99, 99 * host.profile.redwood_cove)
    assert guest.kernel_complaints() == host.kernel_complaints() == ""

    [row] = host.json("pebsprobe domains")["domains"]
    assert set(row["suppressed"].values()) == {0}
    if not host.mediated:
        check_loss_to_the_host(host, guest)


def check_loss_to_the_host(host, guest):
    host.run("profile -a -e instructions:ppp -c 100000007 sleep 600 &")
    host.run("until pidof sleep; do usleep 10000; done")
    assert selftest(guest)["capabilities"]["pebs"]["reasons"][0]["id"] == "pebs-suppressed"
    assert "[loss-host-in-use]" not in host.run("pebsprobe domains")
    assert "not now, though" in host.run("pebsprobe domains guest")
    guest.run(f"profile -e {PRECISE_LOADS} -c 100003 loads 20000000 >/dev/null &")
    guest.run("until [ -e loading ]; do usleep 10000; done")
    assert "[loss-host-in-use]" in host.run("pebsprobe domains guest")
    metrics = host.run("mount -t debugfs none /sys/kernel/debug; pebsprobe export prometheus")
    assert re.search(r'suppressed_entries\{reason="loss-host-in-use"\} [1-9]', metrics)


def record_attached(shell):
    """If perf started it, later kernels would count the freeing of perf's memory, which varies."""
    lift_throttling(shell)
    shell.run(
        "mkfifo gate; workload split 410 >gate & "
        "profile -e instructions:ppp -c 10007 -p $! sh -c 'trap \"\" TERM; cat gate'"
    )
    return reported_samples(shell)


def share_on_loads(guest, labels, suffix):
    """Of the samples in the two loops, how many name the load instruction."""
    guest.run(f"profile -e cpu/event=0xd0,umask=0x81/{suffix} -c 2003 workload split 6")
    lines = guest.run("perf script -F ip,sym | grep hot_ | sort | uniq -c").splitlines()
    counts = {int(line.split()[1], 16): int(line.split()[0]) for line in lines}
    assert sum(counts.values()) > 290
    return sum(counts.get(address, 0) for address in labels["loads"]) / sum(counts.values())


def check_perf_mem(guest, labels):
    guest.run(
        "rm perf.data; perf mem -t load record -q -B -N --no-bpf-event --all-user "
        "-c 1009 workload misses 12"
    )
    lines = guest.run("perf script -F addr,weight,ip,sym | grep stride").splitlines()
    addresses = [int(line.split()[0], 16) for line in lines]
    print(f"  perf mem: {len(addresses)} samples at {len(set(addresses))} addresses")
    assert len(set(addresses)) >= 190
    assert all(address in range(*labels["memory"], 64) for address in addresses)
    assert {line.split()[1] for line in lines} == {"200"}
