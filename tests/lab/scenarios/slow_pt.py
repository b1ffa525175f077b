# SPDX-License-Identifier: LGPL-2.1-or-later
"""Intel PT through unmodified perf, on the host and in a guest."""

import image
import modules
import pytest
from steps import define, domain, locked_mib, selftest, start, states
from tracing import WITH_PT, check_branches, check_path

# The trace fills this buffer several times, so it takes the interrupt to have it emptied.
SMALL_BUFFER = "-m,8 --realtime=1"
# Switching the parameter drops every EPT entry. The high priority takes the CPU from the guest.
ZAPPER = (
    "renice -20 $$; touch zapping; while :; do for v in force off; do "
    "echo $v >/sys/module/kvm/parameters/nx_huge_pages; usleep 500; done; done"
)
TASKS = (4000, 6000)  # their calls, which take several time slices
KVMCLOCK = "<clock offset='utc'><timer name='kvmclock' present='yes'/></clock>"


def interruptions(host):
    return (host.folder / "emulator.log").read_text().count("interrupted a record")


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_a_trace_has_the_exact_branches(boot, profile):
    host = boot(profile, "ours", WITH_PT, extra=modules.add_to(image.Archive()), libvirt=True)
    check_path(host)
    check_path(host, SMALL_BUFFER)
    verified = host.json("pebsprobe verify")
    assert states(selftest(host))["pt"] == states(verified)["pt"] == "yes"
    assert verified["state"] == "yes"

    host.run("start-libvirtd")
    define(host, domain().replace("name='pebs'", "name='pt'"))
    guest = start(host)
    assert (states(selftest(guest))["pt"], locked_mib(host)) == ("yes", 0)
    quiet = check_path(guest)
    check_path(guest, SMALL_BUFFER)

    # Another task traces on the same CPU meanwhile.
    host.run(
        "perf record -q -B -N --no-bpf-event -S -m,8 -e intel_pt//u -o rival.data "
        f"sh -c '{ZAPPER}' "
        ">/dev/null 2>&1 & echo $! >zapper; until [ -e zapping ]; do usleep 10000; done"
    )
    before = interruptions(host)
    guest.run("profile -e intel_pt//u workload path 8000")
    faults = interruptions(host) - before
    host.run("kill $(cat zapper); while kill -0 $(cat zapper) 2>/dev/null; do usleep 1000; done")
    disturbed = check_branches(guest, 8000)
    print(f"{profile}: exact branches, with {quiet} interruptions and with {disturbed}")
    print(f"  {faults} EPT violations were for the trace's own output")
    assert faults > 10

    [row] = host.json("pebsprobe domains")["domains"]
    assert {name: n for name, n in row["suppressed"].items() if n} == {}
    assert guest.kernel_complaints() == host.kernel_complaints() == ""

    # A reset in the middle of a trace must not leave it writing into the next kernel's memory.
    guest.run("profile -S -e intel_pt// loads & until [ -e loading ]; do usleep 10000; done")
    host.run("virsh -q reset guest && in-guest")
    check_path(guest)
    assert guest.kernel_complaints() == host.kernel_complaints() == ""

    host.run("virsh -q destroy guest")
    host.wait_until_kvm_is_unused()
    host.load_kvm("ours", "full_pmu=1")
    assert "[kvm-no-pt]" in host.run("virsh -q start guest", status=1)


def branches_of_tasks(shell):
    """Two tasks share a CPU. Returns whether perf missed the TSC, and the branches of each."""
    tasks = " & ".join(f"workload path {calls}" for calls in TASKS)
    said = shell.run(f"perf record -B -N --no-bpf-event -e intel_pt//u sh -c '{tasks}; wait'")
    counts = shell.run(
        "perf script --itrace=b -F tid,ip,sym,addr 2>/dev/null | "
        "awk '$3 ~ /^(path|even|odd)$/ && $6 ~ /^(path|even|odd)$/ {n[$1]++} "
        "END {for (task in n) print n[task]}'"
    )
    return "TSC not available" in said, sorted(map(int, counts.split()))


def tracing_job(host):
    return host.json("pebsprobe domains")["domains"][0]["jobs"]["tracing"]["state"]


def test_a_trace_of_several_tasks_is_right_unless_the_guest_insists_on_kvmclock(boot_ours):
    """Linux tells perf how the TSC relates to its own time only if it keeps time by the TSC."""
    host = boot_ours("icelake-sp", options=WITH_PT, libvirt=True)
    right = [3 * calls - 1 for calls in TASKS]
    assert branches_of_tasks(host) == (False, right)
    ratio = "cat /sys/devices/intel_pt/tsc_art_ratio"

    host.run("start-libvirtd")
    xml = domain().replace("name='pebs'", "name='pt'")
    define(host, xml.replace("<devices>", f"{KVMCLOCK}<devices>"))
    warned, counts = branches_of_tasks(start(host))
    print(f"with kvm-clock, perf gives the tasks {counts} branches, and they ran {right}")
    assert warned and counts != right
    assert tracing_job(host) == "no"
    host.run("virsh -q destroy guest")

    define(host, xml)
    guest = start(host)
    assert branches_of_tasks(guest) == (False, right)
    assert tracing_job(host) == "yes"
    assert guest.run(ratio) == host.run(ratio) != "0:0\n"
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
