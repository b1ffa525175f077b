# SPDX-License-Identifier: LGPL-2.1-or-later
import csv
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from support import DATA, ICE_LAKE, domain, pebsprobe, pebsprobe_json


def put(folder, name, fixture, **facts):
    capture = json.loads((DATA / f"captures/emulated-{fixture}.json").read_text())
    capture["facts"] |= {"hostname": name} | facts
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{len(os.listdir(folder))}.json").write_text(json.dumps(capture))


@pytest.fixture(autouse=True)
def fleet(clean_slate):
    for name in ("icx10", "icx2"):
        put("now", name, "icelake-sp-6.12")
    put("now", "small", "icelake-sp-6.1", **{"memory.total": "0x10000000"})
    for name in ("spr1", "spr2"):
        put("now/rack", name, "sapphire-rapids-6.1")
    put("now", "spr3", "sapphire-rapids-6.1", **{"kvm_intel.ept": "0x0"})
    put("now", "sky", "skylake-sp-6.12")


def test_hosts_pools_and_blockers():
    report = pebsprobe_json("fleet", "now")
    assert [
        (host["name"], host["capabilities"]["pebs"], host["pool"]) for host in report["hosts"]
    ] == [
        ("icx2", "yes", 1),
        ("icx10", "yes", 1),
        ("small", "yes", 1),
        ("sky", "no", 3),
        ("spr1", "no", 2),
        ("spr2", "no", 2),
        ("spr3", "no", 2),
    ]
    assert report["pools"][0] == {
        "pool": 1,
        "hosts": 3,
        "cpu": "Ice Lake-SP",
        "pebs_format": 4,
        "lbr_format": 5,
        "adaptive": False,
        "nested": False,
    }
    assert [
        (blocker["id"], blocker["frees"], blocker["affects"]) for blocker in report["blockers"]
    ] == [
        ("kernel-too-old", 2, 3),
        ("skylake-class", 1, 1),
        ("ept-disabled", 0, 1),
    ]
    rows = list(csv.DictReader(pebsprobe("fleet", "--csv", "now").stdout.splitlines()))
    assert [(row["host"], row["pebs"]) for row in rows] == [
        (host["name"], host["capabilities"]["pebs"]) for host in report["hosts"]
    ]
    assert pebsprobe("fleet", "now").stdout.endswith(
        "PEBS: 3 yes, 4 no, 0 unknown; 0 unreadable.\n"
    )


def test_an_unreadable_capture_is_named_and_the_rest_reported():
    Path("now/cut.json").write_text('{"schema": 1')
    os.mkfifo("now/pipe")
    result = pebsprobe("fleet", "--json", "now", "missing.json", status=2)
    report = json.loads(result.stdout)
    assert len(report["hosts"]) == 7
    assert [problem["file"] for problem in report["unreadable"]] == ["now/cut.json", "missing.json"]
    assert "now/cut.json:1: not valid JSON" in result.stderr


def test_what_an_upgrade_changed():
    put("before", "a", "sapphire-rapids-6.1")
    put("after", "a", "sapphire-rapids-6.12")
    put("before", "b", "icelake-sp-6.12")
    put("after", "b", "icelake-sp-no-ept-6.12")
    for folder in ("before", "after"):
        put(folder, "same", "skylake-sp-6.12")
        put(folder, f"only-{folder}", "skylake-sp-6.12")

    changes = pebsprobe_json("fleet", "--diff", "before", "after")["changes"]
    assert [tuple(change.values()) for change in changes if change["what"] != "kernel"] == [
        ("a", "pebs-format", "0", "4", None),
        ("a", "pebs", "no", "yes", None),
        ("b", "unsafe", "no", "yes", None),
        ("b", "pebs", "yes", "no", "ept-disabled"),
        ("only-after", "host", "absent", "present", None),
        ("only-before", "host", "present", "absent", None),
    ]
    assert (
        "b,pebs,yes,no,ept-disabled\n"
        in pebsprobe("fleet", "--diff", "--csv", "before", "after").stdout
    )


def test_where_a_domain_would_be_granted():
    def outcomes(policy):
        Path("guest.xml").write_text(domain(policy))
        return {
            host["name"]: tuple(host["domain"].values())
            for host in pebsprobe_json("fleet", "--domain", "guest.xml", "now")["hosts"]
        }

    assert outcomes("require")["icx2"] == ("granted", "pebs", None)
    assert outcomes("require")["small"] == ("refused", "none", "lock-exceeds-host")
    assert outcomes("optional")["sky"] == ("degraded", "counters", "skylake-class")
    Path("guest.xml").write_text(domain(False))
    assert (
        "does not ask for PEBS"
        in pebsprobe("fleet", "--domain", "guest.xml", "now", status=2).stderr
    )


def test_names_stay_text():
    names = ['=cmd|"x",y', "two\nlines", "\033[2J", "@sum", "ünï"]
    for name in names:
        put("odd", name, "icelake-sp-6.12")
    assert {host["name"] for host in pebsprobe_json("fleet", "odd")["hosts"]} == set(names)
    rows = csv.DictReader(pebsprobe("fleet", "--csv", "odd").stdout.splitlines())
    assert {row["host"] for row in rows} == {
        '\'=cmd|"x",y',
        "two\\x0alines",
        "\\x1b[2J",
        "'@sum",
        "ünï",
    }
    for arguments in (["odd"], ["--diff", "now", "odd"]):
        text = pebsprobe("fleet", *arguments).stdout
        assert "\033" not in text and "\nlines" not in text


def test_progress_shows_only_on_a_terminal():
    files = ["now/0.json"] * 2500
    screen, terminal = pty.openpty()
    subprocess.run(
        ["pebsprobe", "fleet", *files], stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    assert b"Read 2000 captures" in os.read(screen, 4096)
    assert pebsprobe("fleet", *files).stderr == ""


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--diff", "now"],
        ["--json", "--csv", "now"],
        ["--kernel", "x", "now"],
        ["/var/log/journal"],
    ],
)
def test_bad_usage(arguments):
    assert pebsprobe("fleet", *arguments, status=2).stderr.count("\n") == 1


def test_a_named_policy_is_always_read():
    assert (
        "/nonexistent" in pebsprobe("fleet", "--policy", "/nonexistent", ICE_LAKE, status=2).stderr
    )
