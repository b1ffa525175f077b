# SPDX-License-Identifier: LGPL-2.1-or-later
"""check, fleet and explain, asked about a job or a tool."""

import csv
import json
from pathlib import Path

import pytest
from support import (
    DATA,
    ICE_LAKE,
    ICE_LAKE_MODULES,
    SKYLAKE,
    in_a_guest,
    pebsprobe,
    pebsprobe_json,
    with_facts,
)

CAPTURES = sorted(DATA.glob("captures/*"))
SAPPHIRE_RAPIDS = DATA / "captures/emulated-sapphire-rapids-6.12.json"
NO_SAMPLES = "Error:\nThe perf.data data has no samples!"
ADAPTIVE = {"kvm_intel.adaptive_pebs": "1", "kvm.msr.0x345": "0x64c5"}


def causes(text, host):
    found = pebsprobe_json("explain", "--from", host, text)
    ids = [cause["id"] for cause in found["causes"]]
    assert ids == [found["id"], *found["also"]]
    return {cause["id"]: cause["likelihood"] for cause in found["causes"]}


@pytest.mark.parametrize("host", CAPTURES, ids=lambda path: path.stem)
def test_check_answers_for_each_job_as_the_report_does(host):
    for job, answer in pebsprobe_json("host", "--from", host)["jobs"].items():
        status = {"yes": 0, "no": 1, "unknown": 3}[answer["state"]]
        text = " ".join(pebsprobe("check", job, "--from", host, status=status).stdout.split())
        assert text.startswith(f"{job}: {answer['state']}")
        if status:
            assert text.split("[")[1].startswith(f"{answer['reason']}] Fix: {answer['fix']}")


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("perf c2c", "perf-c2c"),
        ("perf mem record", "perf-mem"),
        ("BOLT", "bolt"),
        ("perf2bolt", "bolt"),
        ("llvm-profgen", "autofdo"),
        ("papi_avail", "papi"),
        ("likwid-perfctr", "likwid"),
    ],
)
def test_a_job_goes_by_the_names_that_people_know(name, job):
    assert pebsprobe("check", name, "--from", ICE_LAKE, status=None).stdout.startswith(f"{job}: ")
    assert pebsprobe_json("explain", name)["job"]["id"] == job
    assert pebsprobe_json("fleet", "--for", name, ICE_LAKE, status=None)["for"] == job


def test_a_job_with_two_needs_lists_what_is_in_the_way_of_both():
    text = pebsprobe("check", "autofdo", "--from", ICE_LAKE, status=1).stdout
    assert "[kvm-no-adaptive]" in text and "[kvm-lbr-leak]" in text
    pebsprobe("check", "bolt", "--from", ICE_LAKE_MODULES)
    pebsprobe("check", "autofdo", "--from", ICE_LAKE_MODULES, status=1)
    pebsprobe("check", "autofdo", "--from", with_facts(ADAPTIVE, ICE_LAKE_MODULES))


def test_fleet_ranks_the_blockers_of_the_job():
    hosts = [ICE_LAKE, ICE_LAKE_MODULES, SKYLAKE, SAPPHIRE_RAPIDS]
    report = pebsprobe_json("fleet", "--for", "bolt", *hosts)
    assert [host["works"] for host in report["hosts"]] == ["yes", "no", "no", "no"]
    assert [(each["id"], each["frees"]) for each in report["blockers"]] == [
        ("kvm-lbr-leak", 2),
        ("arch-lbr", 1),
    ]
    assert pebsprobe_json("fleet", "--for", "rr", *hosts)["blockers"] == []
    assert "\nbolt: 1 yes, 3 no, 0 unknown" in pebsprobe("fleet", "--for", "bolt", *hosts).stdout

    table = pebsprobe("fleet", "--csv", "--for", "pebs-mem", ICE_LAKE, status=1).stdout
    [row] = csv.DictReader(table.splitlines())
    assert (row["pebs"], row["works"], row["reason"]) == ("yes", "no", "kvm-no-adaptive")


@pytest.mark.parametrize(
    "arguments",
    [["--for", "gdb"], ["--for", "rr", "--diff", SKYLAKE], ["--for", "rr", "--domain", "a.xml"]],
)
def test_fleet_refuses_a_question_that_it_cannot_answer(arguments):
    assert pebsprobe("fleet", *arguments, ICE_LAKE, status=2).stdout == ""


def test_the_likeliest_cause_on_this_host_comes_first():
    stock, skylake = causes(NO_SAMPLES, ICE_LAKE), causes(NO_SAMPLES, SKYLAKE)
    ours = causes(NO_SAMPLES, with_facts(ADAPTIVE, ICE_LAKE_MODULES))

    assert next(iter(stock.items())) == ("kvm-no-adaptive", "likely")
    assert next(iter(skylake)) == "skylake-class" and skylake["pebs-suppressed"] == "ruled-out"
    assert next(iter(ours)) == "pebs-suppressed" and ours["kvm-no-adaptive"] == "ruled-out"
    assert set(ours) == set(stock) <= set(skylake) and len(ours) >= 17
    for found in (stock, skylake, ours):
        order = ["likely", "possible", "ruled-out"]
        assert list(found.values()) == sorted(found.values(), key=order.index)

    text = pebsprobe("explain", "--from", SKYLAKE, NO_SAMPLES).stdout
    assert text.startswith("skylake-class\n") and all(cause in text for cause in skylake)
    assert "pebs-suppressed" in text.split("Ruled out here:")[1]


def test_in_a_guest_only_its_own_cpuid_counts():
    without_pmu = in_a_guest({"cpuid.0xa": "0x0 0x0 0x0 0x0"})
    assert next(iter(causes(NO_SAMPLES, without_pmu).items())) == ("no-vpmu", "likely")
    assert set(causes(NO_SAMPLES, in_a_guest()).values()) == {"possible"}
    assert pebsprobe_json("explain", "rr", "--from", in_a_guest())["job"]["state"] == "unknown"


def test_explain_gives_a_job_with_this_hosts_own_fix():
    found = pebsprobe_json("explain", "perf c2c", "--from", ICE_LAKE)
    answer = pebsprobe_json("host", "--from", ICE_LAKE)["jobs"]["perf-c2c"]
    assert (found["id"], found["fix"]) == (answer["reason"], answer["fix"])
    assert (found["job"]["state"], found["job"]["needs"]) == ("no", ["pebs-mem"])
    assert "It works in a guest" in pebsprobe("explain", "rr", "--from", ICE_LAKE).stdout


def test_an_id_needs_no_host():
    Path("broken.json").write_text(json.dumps([]))
    assert pebsprobe_json("explain", "no-vpmu", "--from", "broken.json")["also"] == []
    pebsprobe("explain", "rr", "--from", "broken.json", status=2)
