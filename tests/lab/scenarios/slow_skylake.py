# SPDX-License-Identifier: LGPL-2.1-or-later
from collections import Counter

from steps import define, domain, locked_mib, selftest, set_policy, start, states


def test_skylake_is_refused_or_degraded(boot):
    host = boot("skylake-sp", libvirt=True)
    host.run("start-libvirtd")
    assert "[skylake-class]" in define(host, domain(), status=1)

    define(host, domain("optional"))
    guest = start(host)
    report = selftest(guest)
    assert [name for name, state in states(report).items() if state == "yes"] == ["counters"]
    assert report["capabilities"]["pebs"]["reasons"][0]["id"] == "pebs-not-passed-on"
    assert "PEBS" not in guest.run("dmesg | grep 'Performance Events'")
    assert locked_mib(host) == 0
    host.run("virsh -q destroy guest")

    assert "[kvm-lbr-leak]" in define(host, domain().replace("'pebs'", "'lbr'"), status=1)
    set_policy(host, "<rule lbr='allow'/>")
    define(host, domain("optional"))
    assert states(selftest(start(host)))["lbr"] == "no"
    host.run("virsh -q destroy guest")

    set_policy(host, "<rule lbr='allow' leaks='allow'/>")
    define(host, domain("optional"))
    guest = start(host)
    assert [name for name, state in states(selftest(guest)).items() if state == "yes"] == [
        "counters",
        "lbr",
    ]
    check_branches(guest)

    # A host task that fills the LBR with its own branches, every time slice.
    host.run(
        "perf record -q -B -N --no-bpf-event -b -e instructions:u -c 10000019 -o /dev/null "
        "workload split 999999 &"
    )
    switches = "cat /proc/$(pidof workload)/status | grep nonvoluntary | cut -f 2"
    host.run("until pidof workload; do usleep 100000; done")
    before = int(host.run(switches))
    check_branches(guest)
    assert int(host.run(switches)) - before > 20
    assert guest.kernel_complaints() == host.kernel_complaints() == ""


def check_branches(guest):
    """Filling the LBR takes this workload about half of a host time slice."""
    guest.run("profile -b -e instructions:u -c 3000017 workload branches 450")
    listing = guest.run(
        "perf script -F brstack | tr ' ' '\\n' | grep / | cut -d/ -f1,2 | sort | uniq -c"
    )
    branches = Counter({line.split()[1]: int(line.split()[0]) for line in listing.splitlines()})
    samples = int(guest.run("perf script -F ip | wc -l"))
    print(f"{samples} samples with the branches {dict(branches)}")

    jumps = guest.json("workload labels")["jumps"]
    assert samples >= 40
    # The others are returns from the guest's own interrupts, which come from its kernel.
    assert {branch for branch in branches if not branch.startswith("0xffff")} == set(jumps)
    # Some stacks are short of 32: the guest clears the LBR when it switches tasks, and KVM gives
    # the LBR up if the host preempts the guest's handler, where it is off.
    assert sum(branches[jump] for jump in jumps) >= 16 * samples
