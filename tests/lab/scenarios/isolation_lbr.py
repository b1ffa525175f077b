# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whose branches a guest finds in the LBRs, of either kind, and whose the host finds."""

import re

import bare
from bare import DEBUGCTL, LBR_CTL, LBR_DEPTH, STATUS_RESET, STATUS_SET, step

GUEST_CODE_END = 0x2000
ALL_BRANCHES = 0x7F0007


def recording(host):
    switch = (LBR_CTL, ALL_BRANCHES) if host.profile.golden_cove else (DEBUGCTL, 1)
    return [step("write", *switch), step("loads", 100)]


def ways_to_host_branches(host):
    return {
        "a host event came first": ["host-lbr"],
        "a host event ran while the vCPU slept": [
            "cpu:0",
            "host-lbr",
            "host-off",
            *recording(host),
            "host-meanwhile",
        ],
        "the vCPU moved to another thread and CPU": [
            "cpu:0",
            *recording(host),
            "host-lbr",
            "thread",
            "cpu:1",
        ],
    }


def read_branches(host, steps):
    """The addresses that a guest then finds in the LBRs: its own, and any others."""
    firsts = (0x1500, 0x1600) if host.profile.golden_cove else (0x680, 0x6C0)
    reads = [step("read", first + n) for first in firsts for n in range(32)]
    found = [address for address in bare.run(host, *steps, *reads)[-64:] if address]
    return [a for a in found if a < GUEST_CODE_END], [a for a in found if a >= GUEST_CODE_END]


def no_host_branches_appear(host):
    for way, steps in ways_to_host_branches(host).items():
        assert read_branches(host, steps)[1] == [], way
    own, others = read_branches(host, ["host-lbr", *recording(host)])
    assert (len(own), others) == (64, [])


def record_host_branches(host):
    host.run("profile -e instructions:u -c 1000003 -j any,u taskset 1 workload branches 100")
    return re.findall(r"(0x\w+)/(0x\w+)/", host.run("perf script -F brstack | tail -n 20"))


def the_hosts_branches_are_unharmed(host):
    """A task of the host's records on the CPU of a guest that does, and of one that does not."""
    jumps = host.json("workload labels")["jumps"]
    # With no guest at all, Linux 6.17 reports the kernel's return from an interrupt.
    returns = {source for source, _ in record_host_branches(host) if source.startswith("0xffff")}
    busy = step("loads", 1 << 31)
    for steps in (recording(host), []):
        host.run(f"bare-guest cpu:0 {' '.join(steps)} {busy} >/dev/null & echo $! >rival")
        pairs = ["/".join(pair) for pair in record_host_branches(host) if pair[0] not in returns]
        host.run("kill $(cat rival)")
        assert len(pairs) > 100 and set(pairs) == set(jumps), pairs


def architectural_lbr_stops_when_it_should(host):
    frozen, on = 1 << 58, step("write", LBR_CTL, ALL_BRANCHES)
    for steps, entries in (
        ([on], 64),
        ([step("write", LBR_CTL, ALL_BRANCHES & ~2)], 0),  # not in ring 0
        ([on, step("write", STATUS_SET, frozen)], 0),
        ([on, step("write", STATUS_SET, frozen), step("write", STATUS_RESET, frozen)], 64),
        ([on, "debug", step("write", LBR_DEPTH, 32)], 0),
        ([on, step("loads", 100), "reset"], 0),
    ):
        own, others = read_branches(host, [*steps, step("loads", 100)])
        assert (len(own), others) == (entries, []), steps
    assert read_branches(host, [*recording(host), step("write", LBR_DEPTH, 32)]) == ([], [])
