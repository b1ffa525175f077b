# SPDX-License-Identifier: LGPL-2.1-or-later
"""host, check, explain and capture."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from support import (
    DATA,
    ICE_LAKE,
    NOBODY,
    PUBLIC_DATA,
    SCHEMAS,
    SKYLAKE,
    in_a_guest,
    passes_schema,
    pebsprobe,
    pebsprobe_json,
    run,
)

DUMPS = sorted((DATA / "dumps").iterdir())
CAPTURES = sorted((DATA / "captures").iterdir())


def test_the_json_has_the_promised_keys():
    report = pebsprobe_json("host", "--from", ICE_LAKE)
    assert report["schema"] == 1
    assert report["host"] == {
        "class": "ept-friendly",
        "cpu": "Ice Lake-SP",
        "kernel": "6.12.122",
        "source": "capture",
        "origin": "constructed",
        "unsafe": False,
    }
    assert list(report["capabilities"])[:11] == [
        "counters",
        "pebs",
        "pebs-adaptive",
        "pebs-mem",
        "lbr",
        "pt",
        "pebs-via-pt",
        "pebs-migratable",
        "offcore",
        "frontend",
        "topdown",
    ]
    assert report["capabilities"]["pebs"] == {"state": "yes", "basis": "measured", "reasons": []}
    [reason] = report["capabilities"]["pebs-adaptive"]["reasons"]
    assert list(reason) == ["id", "message", "fix"] and reason["id"] == "kvm-no-adaptive"


@pytest.mark.parametrize("source", CAPTURES + DUMPS, ids=lambda path: path.name)
def test_the_reports_fit_the_screen_and_the_schema(source):
    lines = pebsprobe("--from", source).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert passes_schema(pebsprobe("--xml", "--from", source).stdout, SCHEMAS / "report.rng")


@pytest.mark.parametrize("source", [path for path in CAPTURES if '"runs"' in path.read_text()])
def test_todays_verdict_is_what_the_live_image_found(source, tmp_path):
    recipes = {
        "perf-mem": "mem -t load",
        "cycles-pp": "record -e cycles:pp",
        "top-down": "stat --topdown",
        "branch-stacks": "record -j any,u",
    }
    for kvm, found in json.loads(source.read_text())["runs"].items():
        (tmp_path / kvm).write_text(json.dumps(found["verify"]))
        jobs = pebsprobe_json("host", "--from", tmp_path / kvm)["jobs"]
        for job, recipe in recipes.items():
            assert (jobs[job]["state"] == "yes") == (recipe in found["guest"]["like_the_host"]), (
                kvm,
                job,
            )


def test_the_first_blocker_and_its_fix_come_first():
    top = pebsprobe("--from", SKYLAKE).stdout.split("\n\n")[0]
    assert top.startswith("PEBS for guests: no") and "[skylake-class]" in top and "Fix: " in top


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_needs_a_terminal_and_no_objection(no_color, coloured):
    screen, terminal = pty.openpty()
    subprocess.run(
        ["pebsprobe"],
        stdout=terminal,
        env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"},
        check=True,
    )
    assert (b"\033[" in os.read(screen, 4096)) == coloured
    assert "\033" not in pebsprobe().stdout


def test_check_answers_with_its_exit_status():
    pebsprobe("check", "pebs", "counters", "--from", ICE_LAKE, status=0)
    pebsprobe("check", "lbr", "pebs", "--from", SKYLAKE, status=1)
    pebsprobe("check", "pebs", "--from", DUMPS[0], status=3)
    pebsprobe("check", "pt", "pebs", "--from", DUMPS[0], "--json", status=1)
    pebsprobe("check", "pebs", "--from", DUMPS[0], "--kernel", "6.12.30", status=0)


@pytest.mark.parametrize(
    "arguments",
    [
        ["frobnicate"],
        ["--frobnicate"],
        ["check"],
        ["check", "bogus"],
        ["explain", "bogus"],
        ["explain", "at 0x3f1000"],
        ["explain", "? do_syscall_64+0x1a6/0x3f1"],
        ["bogus", "--help"],
        ["verify", "--from", ICE_LAKE],
        ["host", "--diff"],
        ["--json", "--xml"],
        ["--kernel", "6.1"],
        ["--from"],
        ["--from", "/nonexistent"],
        ["--from", "/"],
        ["--from", ICE_LAKE, "--kernel", "6.1"],
        ["--from", DUMPS[0], "--kernel", "new"],
        ["--from", "/dev/zero"],
    ],
)
def test_bad_usage_is_one_line_and_status_2(arguments):
    result = pebsprobe(*arguments, status=2)
    assert result.stdout == "" and result.stderr.count("\n") == 1


def test_a_failed_write_is_an_error():
    assert "No space left" in run("sh", "-c", "pebsprobe capture >/dev/full", status=2).stderr


def test_every_reason_can_be_explained():
    reasons = pebsprobe_json("explain")["reasons"]
    assert len(reasons) > 50
    for reason in reasons:
        assert reason["fix"] in " ".join(pebsprobe("explain", reason["id"]).stdout.split())


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("invtsc", "guest-cannot-be-saved"),
        (
            "error: State blocked by non-migratable CPU device (invtsc flag)",
            "guest-cannot-be-saved",
        ),
        ("0x3F1", "kvm-no-adaptive"),
        (
            "unchecked MSR access error: WRMSR to 0x3f1 (tried to write 0x100000000)",
            "kvm-no-adaptive",
        ),
        ("error: unsupported configuration: unknown CPU feature: pebs", "untranslated"),
        ("Performance Events: PEBS fmt0-, Icelake events", "guest-format-0"),
        (
            "'precise' request may not be supported. Try removing 'p' modifier.",
            "pebs-not-passed-on",
        ),
        (
            "cycles: PMU Hardware or event type doesn't support branch stack sampling.",
            "lbr-not-passed-on",
        ),
        (
            "Access to performance monitoring and observability operations is limited.",
            "perf-not-permitted",
        ),
        ("failed: memory events not supported", "kvm-no-load-latency"),
        ("System does not support topdown", "kvm-no-topdown"),
        ("PEBS refused for 'invtsc'. [skylake-class] The CPU's", "skylake-class"),
    ],
)
def test_explain_takes_the_words_that_people_see(message, reason):
    assert pebsprobe_json("explain", "--from", in_a_guest(), message)["id"] == reason
    text = pebsprobe("explain", "--from", in_a_guest(), *message.split()).stdout
    assert text.startswith(f"{reason}\n")


def test_explain_gives_every_cause_that_a_message_can_have():
    message = "PMU Hardware doesn't support sampling/overflow-interrupts"
    others = ["kvm-no-adaptive", "no-vpmu", "lbr-not-passed-on"]
    assert pebsprobe_json("explain", "--from", in_a_guest(), message)["also"] == others
    assert all(f"\n  {other} " in pebsprobe("explain", message).stdout for other in others[1:])


MESSAGES = [
    line.split("\t") for line in (DATA / "constructed-messages.tsv").read_text().splitlines()
]


@pytest.mark.parametrize(("reason", "message"), [row[1:] for row in MESSAGES[1:]])
def test_explain_knows_the_common_messages(reason, message):
    assert pebsprobe_json("explain", "--from", in_a_guest(), message)["id"] == reason


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("-overcommit mem-lock=on", "lock-exceeds-limit"),
        ("-machine pc-q35-99.0", "qemu-no-machine-type"),
        *(
            (f"-cpu qemu64,+{feature},enforce", "guest-not-kvm")
            for feature in ("ds", "dtes64", "pdcm", "intel-pt", "arch-lbr")
        ),
    ],
)
def test_explain_knows_what_a_real_qemu_says(arguments, reason):
    command = f"prlimit --memlock=65536 qemu-system-x86_64 -nodefaults -display none {arguments}"
    found = pebsprobe_json("explain", run(*command.split(), status=1, **NOBODY).stderr)
    assert reason in [found["id"], *found["also"]]


@pytest.mark.skipif(os.access("/dev/kvm", os.W_OK), reason="this user has KVM")
def test_verify_without_kvm_says_so_and_its_report_is_a_capture():
    result = pebsprobe("verify", "--json", status=None)
    report = json.loads(result.stdout)
    assert result.returncode == {"no": 1, "unknown": 3}[report["state"]]
    assert [reason["id"] for reason in report["guest"]["reasons"]] == ["kvm-not-asked"]
    assert not report["pebs_enabled"] and report["isolation"] == {}
    assert pebsprobe_json("capture", "--from", "-", input=result.stdout) == report["capture"]
    assert "[kvm-not-asked]" in pebsprobe("verify", status=None).stdout


def test_the_probe_needs_no_root_and_agrees_with_cpuid():
    capture = pebsprobe_json("capture", **NOBODY)
    assert capture["facts"]["kernel.release"] == os.uname().release
    assert "kvm.msr.0x345" not in capture["facts"] and "kvm" in capture["unread"]["kvm.msr.0x345"]
    total = int(Path("/proc/meminfo").read_text().split()[1]) * 1024
    assert int(capture["facts"]["memory.total"], 16) == total

    for options in (["-r"], ["-r", "-1"]):
        dumped = pebsprobe_json("capture", "--from", "-", input=run("cpuid", *options).stdout)[
            "facts"
        ]
        for fact in ("cpuid.0x0", "cpuid.0xa", "cpuid.brand"):
            assert dumped[fact] == capture["facts"][fact]


def test_a_capture_replays_to_the_same_verdict():
    replayed = pebsprobe_json("--from", "-", input=pebsprobe("capture").stdout)
    assert replayed["capabilities"] == pebsprobe_json()["capabilities"]


def test_check_loads_only_libc_and_json_c():
    loaded = pebsprobe("check", "pebs", status=None, env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert "libjson-c" in loaded
    assert not any(library in loaded for library in ("libxml2", "libvirt", "libsystemd"))


def test_text_from_a_capture_stays_text():
    capture = json.loads(ICE_LAKE.read_text())
    capture["facts"]["kernel.release"] = "6.12\033[2J\n<&'\""
    assert "\033" not in pebsprobe("--from", "-", input=json.dumps(capture)).stdout
    assert passes_schema(
        pebsprobe("--xml", "--from", "-", input=json.dumps(capture)).stdout, SCHEMAS / "report.rng"
    )


@pytest.mark.parametrize("source", [ICE_LAKE, *DUMPS], ids=lambda path: path.name)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_saved_on_windows_read_like_clean_ones(source, encoding):
    saved = source.read_text().replace("\n", "\r\n").encode(encoding)
    assert pebsprobe_json("--from", "-", input=saved) == pebsprobe_json("--from", source)


@pytest.mark.skipif(not PUBLIC_DATA.exists(), reason="no public data beside the project")
@pytest.mark.parametrize(
    ("name", "cpu", "state"),
    [
        ("Core_i7_5600U.cpuid", "Broadwell", "no"),
        ("Core_i7_6700K.cpuid", "Skylake", "no"),
        ("x86_64-cpuid-Atom-P5362.xml", "Tremont", "no"),
        ("x86_64-cpuid-Cooperlake.xml", "Cooper Lake", "no"),
        ("x86_64-cpuid-Xeon-Gold-6148.xml", "Skylake-SP", "no"),
        ("x86_64-cpuid-Ice-Lake-Server.xml", "Ice Lake-SP", "yes"),
    ],
)
def test_public_dumps(name, cpu, state):
    report = pebsprobe_json("--from", PUBLIC_DATA / "dumps" / name, "--kernel", "6.12.122")
    pebs = report["capabilities"]["pebs"]
    assert (report["host"]["cpu"], pebs["state"], pebs["basis"]) == (cpu, state, "predicted")


def test_the_text_report_names_every_capability():
    words = pebsprobe("--from", SKYLAKE).stdout.replace(",", " ").split()
    assert set(pebsprobe_json("--from", SKYLAKE)["capabilities"]) <= set(words)
