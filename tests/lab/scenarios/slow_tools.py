# SPDX-License-Identifier: LGPL-2.1-or-later
"""Other people's tools, unmodified, on the host and in a guest."""

import pytest
import tool_files
import tools
from figures import COLUMNS, note, write_cell
from steps import define, domain, start
from tracing import WITH_PT

XEONS = ["icelake-sp", "sapphire-rapids"]
TRIALS = {
    tool_files.counting_tools: {
        "rr": tools.record_and_replay,
        "bolt": tools.bolt,
        "autofdo": tools.autofdo,
        "papi": tools.papi,
        "likwid": tools.likwid,
    },
    tool_files.bpftrace: {"bpftrace": tools.bpftrace},
    tool_files.toplev: {"toplev": tools.toplev},
}
# It refuses a CPU that it does not know, on the host too.
TOO_OLD = [("likwid", "sapphire-rapids")]
# Each of these takes longer than all the others together.
LONG_TESTS = {
    "PMU events": "tables",
    "perf all metricgroups test": "groups",
    "perf all metrics test": "metrics",
    "perf all PMU test": "events",
}
# KVM and QEMU leave the crystal's frequency out of CPUID. The manual says why it stays so.
NO_TSC_FREQUENCY = "Failed to find TSC frequency"


def start_guest(host, *more_requests):
    names = ("lbr", *more_requests) if host.profile.pmu == "skylake" else more_requests
    features = "".join(f"<feature policy='optional' name='{name}'/>" for name in names)
    define(
        host, domain("optional").replace(">320<", ">950<").replace("</cpu>", f"{features}</cpu>")
    )
    return start(host)


def stop_guest(host):
    host.run("virsh -q destroy guest")
    host.wait_until_kvm_is_unused()


def promised(host, job):
    """The host's report and `domains` must agree."""
    reports = host.json("pebsprobe host"), host.json("pebsprobe domains")["domains"][0]
    [state] = {report["jobs"][job]["state"] for report in reports}
    return state


def check_stock_cell(host, job, works):
    state = "yes" if works else "no"
    assert promised(host, job) == state, job
    column = f"Stock, {COLUMNS[host.profile_name]}"
    assert write_cell("guests.md", f"`{job}`", column, state) == state


def attempt(trial, shell):
    try:
        return trial(shell)
    except (AssertionError, RuntimeError, ValueError) as error:
        print(f"  {trial.__name__} fails: {str(error)[-300:]}")
        # A machine that has crashed must not pass for one that refuses.
        shell.run("true")
        return None


@pytest.mark.parametrize("profile", [*XEONS, "skylake-sp"])
@pytest.mark.parametrize("files", TRIALS, ids=lambda files: files.__name__)
def test_a_tool_works_in_a_guest_as_on_the_host(boot_ours, files, profile):
    if files is tool_files.toplev and not tool_files.find_toplev():
        pytest.skip("toplev is not in the PATH, or has not downloaded its event lists")
    if files is tool_files.toplev and profile not in XEONS:
        pytest.skip("toplev takes a Skylake with one thread to have 8 counters, and ours has 4")
    host = boot_ours(profile, tool_files.for_host_and_guest(files), libvirt=True)
    trials = {job: trial for job, trial in TRIALS[files].items() if (job, profile) not in TOO_OLD}
    outside = {job: trial(host) for job, trial in trials.items()}
    host.run("start-libvirtd")

    if profile in XEONS:
        guest = start_guest(host)
        for job, trial in trials.items():
            inside = trial(guest)
            print(f"{job}: {outside[job]} on the host; {inside} in the guest")
            assert outside[job].is_like(inside) and promised(host, job) == "yes", job
            note(host, f"`{job}`", outside[job].beside(inside), "tools.md")
        [row] = host.json("pebsprobe domains")["domains"]
        assert {name: count for name, count in row["suppressed"].items() if count} == {}
        assert guest.kernel_complaints() == host.kernel_complaints() == ""
        stop_guest(host)

    host.load_kvm("stock")
    guest = start_guest(host)
    inside = {job: attempt(trial, guest) for job, trial in trials.items()}
    print("On stock KVM:", {job: str(result) for job, result in inside.items()})
    for job, result in inside.items():
        check_stock_cell(host, job, result and outside[job].is_like(result))


def passing(results):
    return {name for name, result in results.items() if result == "Ok"}


def boot_for_perf_test(boot_ours, profile):
    files = tool_files.for_host_and_guest(tool_files.perf_tests)
    host = boot_ours(profile, files, WITH_PT, libvirt=True, patience=3000)
    host.guest.patience = 600
    host.run("start-libvirtd")
    return host


@pytest.mark.parametrize("profile", XEONS)
@pytest.mark.parametrize("part", ["ordinary", *LONG_TESTS.values()])
def test_every_test_of_perf_that_passes_on_the_host_passes_in_a_guest(boot_ours, part, profile):
    host = boot_for_perf_test(boot_ours, profile)
    names = tools.perf_test_names(host)
    chosen = [n for n, name in names.items() if LONG_TESTS.get(name, "ordinary") == part]
    outside = tools.perf_test(host, chosen)
    print("Not passed on the host:", {n: r for n, r in outside.items() if r != "Ok"})

    guest = start_guest(host, "pt")
    wanted = passing(outside)
    missing = set(wanted)
    # One test gives up after 1,000 polls, which it can make before its child has had the CPU.
    for _ in range(3):
        numbers = sorted({int(name.split()[0].split(".")[0]) for name in missing})
        missing -= passing(tools.perf_test(guest, numbers))
    for name in missing:
        assert NO_TSC_FREQUENCY in guest.run(f"perf test -v {name.split()[0]}", status=None), name
    assert outside and (wanted or part != "ordinary")
    assert promised(host, "perf-test") == "yes"
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
    figure = f"passed {len(wanted)} / {len(wanted - missing)}, of {len(outside)}"
    note(host, f"`perf-test`, {part}", figure, "tools.md")


def printed_metrics(shell, names):
    """A warning above the counts can have the name too."""
    outputs = {name: shell.run(f"perf stat -M {name} true", status=None) for name in names}
    return {name for name, text in outputs.items() if name[:50] in text.partition("stats for")[2]}


@pytest.mark.parametrize("profile", XEONS)
def test_each_metric_that_perf_prints_on_the_host_is_printed_in_a_guest(boot_ours, profile):
    """Perf's own test of them fails on the host, so it is never run in the guest."""
    host = boot_ours(profile, libvirt=True)
    host.run("start-libvirtd")
    names = host.run("perf list --raw-dump metrics").split()
    outside = printed_metrics(host, names)
    guest = start_guest(host)
    missing = outside - printed_metrics(guest, outside)
    print("Not in the guest:", sorted(missing))
    for name in missing:
        assert NO_TSC_FREQUENCY in guest.run(f"perf stat -v -M {name} true", status=None), name
    assert len(outside) > 100
    figure = f"printed {len(outside)} / {len(outside - missing)}, of {len(names)}"
    note(host, "`perf-test`, each metric", figure, "tools.md")


@pytest.mark.parametrize("profile", [*XEONS, "skylake-sp"])
def test_on_stock_kvm_a_guest_lacks_one_of_perfs_tests(boot_ours, profile):
    host = boot_for_perf_test(boot_ours, profile)
    host.load_kvm("stock")
    chosen = [n for n, name in tools.perf_test_names(host).items() if "branch stack" in name]
    assert passing(tools.perf_test(host, chosen))
    check_stock_cell(host, "perf-test", passing(tools.perf_test(start_guest(host, "pt"), chosen)))
