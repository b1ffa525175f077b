# SPDX-License-Identifier: LGPL-2.1-or-later
import csv
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
from support import DATA, ICE_LAKE, domain, pebsprobe, pebsprobe_json


def put(folder, name, fixture, file=None, **facts):
    capture = json.loads((DATA / f"captures/emulated-{fixture}.json").read_text())
    capture["facts"] |= {"hostname": name} | facts
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, file or f"{len(os.listdir(folder))}.json").write_text(json.dumps(capture))


def changes(*arguments, **options):
    found = pebsprobe_json("fleet", "--diff", *arguments, **options)["changes"]
    return [tuple(change.values())[:5] for change in found]


def our_qemu(version="1:7.2-1", stock=None):
    return {
        "qemu.pebs": "1",
        "qemu.version": version,
        "qemu.stock-version": stock or version,
        "qemu.outdated": str(int(bool(stock))),
    }


@pytest.fixture(autouse=True)
def fleet(empty_folder):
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
        ("icx2", "yes", 2),
        ("icx10", "yes", 2),
        ("small", "yes", 2),
        ("sky", "no", 1),
        ("spr1", "no", 3),
        ("spr2", "no", 3),
        ("spr3", "no", 3),
    ]
    assert report["pools"][1] == {
        "pool": 2,
        "pool_id": report["hosts"][0]["pool_id"],
        "hosts": 3,
        "cpu": "Ice Lake-SP",
        "pebs_format": 4,
        "lbr_format": 5,
        "adaptive": False,
        "nested": False,
        "qemu": None,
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

    told = {"pebs-format", "pebs", "unsafe", "host"}
    found = changes("before", "after")
    assert "same" not in {change[0] for change in found}
    assert [change for change in found if change[1] in told] == [
        ("a", "pebs-format", "0", "4", None),
        ("a", "pebs", "no", "yes", None),
        ("b", "unsafe", "no", "yes", None),
        ("b", "pebs", "yes", "no", "ept-disabled"),
        ("only-after", "host", "absent", "present", None),
        ("only-before", "host", "present", "absent", None),
    ]
    assert (
        "b,pebs,yes,no,ept-disabled,after/1.json\n"
        in pebsprobe("fleet", "--diff", "--csv", "before", "after").stdout
    )


def test_warnings_are_in_every_output():
    put("stale", "a", "icelake-sp-6.12", **our_qemu(stock="1:7.2-2"))
    put("stale", "b", "icelake-sp-6.12", **our_qemu())
    report = pebsprobe_json("fleet", "stale")
    rows = list(csv.DictReader(pebsprobe("fleet", "--csv", "stale").stdout.splitlines()))
    for host, row in zip(report["hosts"], rows, strict=True):
        alone = pebsprobe_json("host", "--from", host["file"])
        assert host["warnings"] == row["warnings"].split() == [w["id"] for w in alone["warnings"]]
        assert set(host["reasons"]) == {
            reason["id"]
            for answer in alone["capabilities"].values()
            for reason in answer["reasons"]
        }
    [tally] = [w for w in report["warnings"] + report["blockers"] if w["id"] == "qemu-outdated"]
    assert tally["affects"] == 1 and "pebsprobe-build-qemu" in tally["fix"]
    assert "qemu-outdated" in pebsprobe("fleet", "stale").stdout


def test_a_diff_has_each_warning_and_reason_that_came_or_went():
    put("before", "a", "icelake-sp-6.12", **our_qemu())
    put("after", "a", "icelake-sp-6.12", **our_qemu(stock="1:7.2-2"))
    assert ("absent", "present", "qemu-outdated") in [c[2:] for c in changes("before", "after")]
    assert ("present", "absent", "qemu-outdated") in [c[2:] for c in changes("after", "before")]

    # Every capability is "no" for the same first reason on both sides.
    put("sky-before", "a", "skylake-sp-6.12")
    put("sky-after", "a", "skylake-sp-6.12", **{"kvm_intel.ept": "0"})
    assert changes("sky-before", "sky-after") == [
        ("a", "reason", "absent", "present", "ept-disabled")
    ]


@pytest.mark.parametrize(
    "facts",
    [
        {"kvm.cpuid.0xa": "0x08300402 0x0 0x0 0x00008603"},
        {"kvm.cpuid.0xa": "0x08300802 0x0 0x0 0x00008602"},
        {"kvm_intel.offcore": "1"},
        {"qemu.pebs": "0"},
        our_qemu("1:10.0.2-1"),
    ],
)
def test_a_diff_has_every_change_of_pool(facts):
    put("before", "a", "icelake-sp-6.12", **our_qemu())
    put("after", "a", "icelake-sp-6.12", **our_qemu() | facts)
    old, new = (
        pebsprobe_json("fleet", side)["pools"][0]["pool_id"] for side in ("before", "after")
    )
    assert old != new and ("a", "pool", old, new, None) in changes("before", "after")


def test_an_update_of_our_qemu_within_its_release_keeps_the_pool():
    put("before", "a", "icelake-sp-6.12", **our_qemu("1:7.2-1"))
    put("after", "a", "icelake-sp-6.12", **our_qemu("1:7.2-2"))
    assert changes("before", "after") == [("a", "qemu", "1:7.2-1", "1:7.2-2", None)]


def test_a_pool_keeps_its_name_whatever_the_other_hosts_are():
    def pools(key):
        return {host["name"]: host[key] for host in pebsprobe_json("fleet", "now")["hosts"]}.items()

    numbers = pools("pool")
    for number in range(5):
        put("now", f"sky{number}", "skylake-sp-6.12")
    assert numbers <= pools("pool")

    ids = pools("pool_id")
    put("now", "new", "icelake-sp-6.12", **our_qemu())
    assert ids <= pools("pool_id")
    assert all(pool in pebsprobe("fleet", "now").stdout for _, pool in ids)


def test_hosts_of_one_name_are_matched_by_their_files():
    for side in ("before", "after"):
        put(f"{side}/rack2", "node", "icelake-sp-6.12")
        put(f"{side}/rack3", "node", "sapphire-rapids-6.12")
    put("before/rack1", "node", "skylake-sp-6.12")
    [change] = pebsprobe_json("fleet", "--diff", "before/", "after")["changes"]
    assert tuple(change.values()) == (
        "node",
        "host",
        "present",
        "absent",
        None,
        "before/rack1/0.json",
    )

    put("after/rack4", "node", "icelake-sp-6.1")
    result = pebsprobe("fleet", "--diff", "--json", "before", "after", status=2)
    report = json.loads(result.stdout)
    assert report["changes"] == [] and "several hosts are called 'node'" in result.stderr
    assert [each["file"] for each in report["unreadable"]] == [
        "before/rack1/0.json",
        "after/rack4/0.json",
    ]


def test_lone_hosts_of_two_names_are_compared_only_if_both_files_are_named():
    put("before", "a", "skylake-sp-6.12")
    put("after", "b", "icelake-sp-6.12")
    for sides in (["before", "after"], ["before/0.json", "after"]):
        assert changes(*sides) == [
            ("a", "host", "present", "absent", None),
            ("b", "host", "absent", "present", None),
        ]
    assert changes("before/0.json", "after/0.json")[0] == ("b", "name", "a", "b", None)


def test_a_file_counts_once_however_it_is_reached():
    Path("now/cut.json").write_text("{")
    once = pebsprobe_json("fleet", "now", status=2)
    os.symlink("0.json", "now/latest")
    os.link("now/1.json", "now/rack/same.json")
    again = ["now", "./now/", "now/rack", "now/0.json", "now/rack/../cut.json"]
    assert pebsprobe_json("fleet", "now", *again, status=2) == once


@pytest.mark.parametrize(
    ("policy", "hosts", "status", "footer"),
    [
        ("require", ["now"], 0, "can run: 2 granted, 5 refused"),
        ("optional", ["now/rack"], 0, "can run: 2 degraded, 0 refused"),
        ("require", ["now/rack"], 1, "can run on no host: 2 refused"),
        ("require", ["now/2.json"], 1, "can run on no host: 1 refused"),
        (
            "require",
            ["now/rack", DATA / "dumps/constructed-icelake-sp-cpuid-r.txt"],
            3,
            "is not known to run on any host: 3 refused (1 for lack of facts)",
        ),
        ("require", ["now/rack", "missing"], 2, "can run on no host: 2 refused"),
    ],
)
def test_the_status_and_the_footer_say_whether_a_host_takes_the_domain(
    policy, hosts, status, footer
):
    Path("guest.xml").write_text(domain(policy))
    arguments = ["fleet", "--domain", "guest.xml", *hosts]
    last_line = pebsprobe(*arguments, status=status).stdout.splitlines()[-1]
    assert last_line.startswith(f"'guest' {footer};")
    pebsprobe(*arguments, "--csv", status=status)
    state = pebsprobe_json(*arguments, status=status)["domain"]["state"]
    assert state == {0: "yes", 3: "unknown"}.get(status, "no")


@pytest.mark.parametrize(
    "arguments",
    [
        ["fleet", "now", "--domain", "a.xml", "--domain", "b.xml"],
        ["fleet", "now", "--kernel", "6.1", "--kernel=6.12"],
        ["check", "pebs", "--from", "now/0.json", "--from", "now/1.json"],
    ],
)
def test_no_value_of_an_option_is_dropped(arguments):
    for name in ("a.xml", "b.xml"):
        Path(name).write_text(domain())
    assert "can be given only once" in pebsprobe(*arguments, status=2).stderr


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
    files = [shutil.copy("now/0.json", f"{number}.json") for number in range(2500)]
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
