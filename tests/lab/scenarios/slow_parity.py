# SPDX-License-Identifier: LGPL-2.1-or-later
"""The same uses of perf on the host and in a guest."""

import json

import modules
import pytest
from figures import COLUMNS, note, write_cell
from jobs import try_jobs
from recipes import AT_DEFAULT_RATE, AT_SHORT_PERIODS
from steps import define, domain, lift_throttling, start
from tracing import WITH_PT

IN_THE_MANUAL = ["icelake-sp", "sapphire-rapids", "skylake-sp"]  # its table of jobs
TABLES = {
    "icelake-sp": "icelakex",
    "sapphire-rapids": "sapphirerapids",
    "granite-rapids": "graniterapids",
}
# The tables give these a fixed counter's number. Perf puts the general event in its place.
FIXED = {"INST_RETIRED.ANY": 0xC0, "CPU_CLK_UNHALTED.THREAD": 0x3C}
FIELDS = {"EventCode": 0, "UMask": 8, "EdgeDetect": 18, "Invert": 23, "CounterMask": 24}


def core_events(profile):
    """By name, a line for open-events."""
    if profile == "diamond-rapids":
        # Intel has published no list for it. Its off-core events take other values.
        events = core_events("granite-rapids")
        return {name: line for name, line in events.items() if not name.startswith("OCR.")}
    folder = modules.debian() / "source/tools/perf/pmu-events/arch/x86" / TABLES[profile]
    files = [file for file in sorted(folder.glob("*.json")) if "metric" not in file.name]
    events = {}
    for event in (event for file in files for event in json.loads(file.read_text())):
        if (name := event.get("EventName")) and "Unit" not in event:
            parts = (int(event.get(key, "0").split(",")[0], 0) << at for key, at in FIELDS.items())
            events[name] = f"{FIXED.get(name, sum(parts)):x} {int(event.get('MSRValue', '0'), 0):x}"
    return events


def opening(shell, events, precision):
    shell.write("events", "\n".join(events.values()))
    answers = shell.run(f"open-events {precision} <events")
    return {name for name, answer in zip(events, answers, strict=True) if answer == "1"}


def follow_recipes(shell):
    def follow(name, recipe):
        try:
            return recipe(shell)
        except (AssertionError, ValueError) as error:
            error.add_note(name)
            raise

    results = {name: follow(name, recipe) for name, recipe in AT_DEFAULT_RATE.items()}
    lift_throttling(shell)
    return results | {name: follow(name, recipe) for name, recipe in AT_SHORT_PERIODS.items()}


def check_every_event_opens(host, guest, events):
    for precision, suffix in ((0, ""), (2, " with :pp")):
        outside, inside = (opening(shell, events, precision) for shell in (host, guest))
        print(f"Of {len(events)} events{suffix}, host / guest open {len(outside)} / {len(inside)}.")
        assert inside == outside and len(outside) > len(events) - 5


def note_results(host, outside, inside):
    for name, result in outside.items():
        print(f"{name}: {result} on the host; {inside[name]} in the guest")
        note(host, f"`{name}`", result.beside(inside[name]), "guests.md")


@pytest.mark.parametrize("profile", TABLES)
def test_a_guest_profiles_as_the_host_does(boot_ours, profile):
    print(profile)
    events = core_events(profile)
    host = boot_ours(profile, libvirt=True)
    outside = follow_recipes(host)

    host.run("start-libvirtd")
    define(host, domain())
    inside = follow_recipes(start(host))
    differing = {
        name: (str(result), str(inside[name]))
        for name, result in outside.items()
        if not result.is_like(inside[name])
    }
    assert not differing, "\n".join(map(str, differing.items()))
    for name, result in outside.items():
        assert any(result.counts.values()) or any(result.shares.values()), name
    check_every_event_opens(host, host.guest, events)
    [row] = host.json("pebsprobe domains")["domains"]
    assert {name: n for name, n in row["suppressed"].items() if n} == {}
    assert host.guest.kernel_complaints() == host.kernel_complaints() == ""
    note_results(host, outside, inside)


def check_jobs(host, outside, title):
    """Each cell of the table, as the host's report and `domains` give it, against a real guest."""
    xml = domain("optional").replace("</cpu>", "<feature policy='optional' name='pt'/></cpu>")
    if title.startswith("skylake"):
        # The LBR comes along with PEBS, which a guest cannot have there.
        xml = xml.replace("</cpu>", "<feature policy='optional' name='lbr'/></cpu>")
    define(host, xml)
    inside = try_jobs(start(host))
    found = {
        job: "yes" if result and inside[job] and result.is_like(inside[job]) else "no"
        for job, result in outside.items()
    }
    print(f"{title}\n| Job | Host | Guest | Works |\n|---|---|---|---|")
    for job, state in found.items():
        print(f"| {job} | {outside[job]} | {inside[job]} | {state} |")
    for report in (host.json("pebsprobe host"), host.json("pebsprobe domains")["domains"][0]):
        assert {job: report["jobs"][job]["state"] for job in found} == found
    host.run("virsh -q destroy guest")
    host.wait_until_kvm_is_unused()
    return found


@pytest.mark.parametrize("profile", [*IN_THE_MANUAL, "granite-rapids"])
def test_the_table_of_jobs_is_what_a_guest_gets(boot_ours, profile):
    host = boot_ours(profile, options=WITH_PT, libvirt=True)
    host.run("start-libvirtd")
    outside = try_jobs(host)

    # With each fix of the stock host's report applied, and then as a host is installed.
    host.run("echo 0 >/proc/sys/kernel/nmi_watchdog")
    check_jobs(host, outside, f"{profile} with our modules")
    host.run("echo 1 >/proc/sys/kernel/nmi_watchdog")
    host.load_kvm("stock")
    found = check_jobs(host, outside, f"{profile} with stock KVM")
    for job, state in found.items() if profile in IN_THE_MANUAL else ():
        assert write_cell("guests.md", f"`{job}`", f"Stock, {COLUMNS[profile]}", state) == state
