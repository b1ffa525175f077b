# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that stand for a host, as people really hand them over."""

import json
import re
import textwrap
from pathlib import Path

import pytest
from support import DATA, domain, pebsprobe, pebsprobe_json, run, translate

UNSAFE = DATA / "captures/emulated-icelake-sp-no-ept-6.12.json"


def facts_of(text):
    return pebsprobe_json("capture", "--from", "-", input=text)


def error_of(text, *arguments):
    return pebsprobe("check", "pebs", "--from", "-", *arguments, input=text, status=2).stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Welcome to node7\n", ""),
        ("<<< Authorized use only >>>\n\n", ""),
        ("node7 | CHANGED | rc=0 >>\n", ""),
        ("root@node7:~# pebsprobe capture\n", "root@node7:~# "),
        ("", "Connection to node7 closed.\n"),
        ("Here it is:\n\n```json\n", "```\nThanks\n"),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_text_around_a_capture_changes_nothing(before, after, indent):
    capture = json.dumps(json.loads(UNSAFE.read_text()), indent=indent) + "\n"
    assert facts_of(before + capture + after) == facts_of(capture)
    assert "has its own kernel" in error_of(before + capture + after, "--kernel", "6.12.122")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: re.sub("(?m)^", "> ", text),
        lambda text: re.sub("(?m)^", "node7: ", text),
        lambda text: (
            "node7 | SUCCESS => " + json.dumps({"stdout_lines": text.split("\n")}, indent=4)
        ),
        lambda text: re.sub('[{}",]', "", text),
        lambda text: text.split("\n", 5)[5],
        lambda text: "banner\n" + text[: text.index('"kvm.')],
        lambda text: f"node7 | CHANGED | rc=0 >>\n{text}node8 | CHANGED | rc=0 >>\n{text}",
        lambda text: f"banner\n{text}{text[:200]}",
    ],
    ids=["mail", "pdsh", "ansible", "yaml", "no-head", "no-tail", "two", "one-and-a-half"],
)
def test_a_spoilt_capture_is_never_read_as_a_dump(spoil):
    message = error_of(spoil(UNSAFE.read_text()), "--kernel", "6.12.122")
    assert re.search(r"standard input:\d+: .*JSON", message)


def test_xml_behind_a_prompt_is_never_read_as_a_dump():
    cpudata = (DATA / "dumps/constructed-icelake-sp-cpudata.xml").read_text()
    for xml in (cpudata, "<capabilities>\n</capabilities>\n"):
        assert "remove what stands in front" in error_of(f"$ cat host.xml\n{xml}")


# Constructed, in the order in which Linux prints them.
FLAGS = (
    "fpu vme de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush dts acpi mmx "
    "fxsr sse sse2 ss ht tm pbe syscall nx pdpe1gb rdtscp lm constant_tsc art arch_perfmon pebs "
    "bts rep_good nopl xtopology nonstop_tsc cpuid aperfmperf pni pclmulqdq dtes64 monitor ds_cpl "
    "vmx smx est tm2 ssse3 sdbg fma cx16 xtpr pdcm pcid dca sse4_1 sse4_2 x2apic movbe popcnt aes "
    "xsave avx f16c rdrand hypervisor lahf_lm abm 3dnowprefetch tpr_shadow flexpriority ept vpid"
)
BARE_FLAGS = FLAGS.replace(" hypervisor", "")
NO_VMX_FLAGS = BARE_FLAGS.replace(" vmx", "").replace(" tpr_shadow flexpriority ept vpid", "")


def cpuinfo(flags):
    return (
        "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 106\n"
        f"stepping\t: 6\nflags\t\t: {flags}\nvmx flags\t: vnmi ept_ad\nbugs\t\t: spectre_v1\n"
    )


def chop(text, width):
    return [text[start : start + width] for start in range(0, len(text), width)]


@pytest.mark.parametrize(
    "flags", [FLAGS, BARE_FLAGS, NO_VMX_FLAGS], ids=["guest", "bare", "no-vmx"]
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda flags, width: "\n    ".join(chop(flags, width)),
        lambda flags, width: "\n".join(line.rstrip() for line in chop(flags, width)),
        lambda flags, width: "\n> ".join(textwrap.wrap(flags, width)),
    ],
    ids=["lscpu", "copied-from-a-terminal", "mail"],
)
def test_flags_that_are_wrapped_at_any_width_read_the_same(wrap, flags):
    whole = facts_of(cpuinfo(flags))
    assert bool(int(whole["facts"]["cpuid.0x1"].split()[2], 16) & 1 << 5) == (" vmx" in flags)
    for width in range(20, 100):
        assert facts_of(cpuinfo(wrap(flags, width))) == whole, width


def test_lscpu_on_a_terminal_reads_like_lscpu_in_a_pipe():
    for width in range(60, 100, 3):
        screen = run("script", "-qc", f"stty cols {width}; lscpu", "/dev/null").stdout
        assert facts_of(screen) == facts_of(run("lscpu").stdout), width


@pytest.mark.parametrize("flags", [FLAGS, BARE_FLAGS], ids=["guest", "bare"])
def test_a_cpuinfo_that_is_cut_anywhere_is_read_right_or_refused(flags):
    text = cpuinfo(flags)
    # Without "hypervisor", a "no" can only turn into "unknown".
    right = [facts_of(text), facts_of(cpuinfo(BARE_FLAGS))]
    pebsprobe(
        "check", "pebs", "--from", "-", "--kernel", "6.12.30", input=cpuinfo(BARE_FLAGS), status=3
    )
    for size in range(text.index("Genuine"), len(text), 3):
        for cut in (text[:size], "\n".join(line[:size] for line in text.split("\n"))):
            result = pebsprobe("capture", "--from", "-", input=cut, status=None)
            if result.returncode == 0:
                assert json.loads(result.stdout) in right, cut
            else:
                assert re.search("is missing|is cut short", result.stderr), cut


def test_no_flag_hides_behind_other_characters():
    text = cpuinfo(BARE_FLAGS)
    assert facts_of(text.replace(" ", "\N{NO-BREAK SPACE}")) == facts_of(text)
    for stand_in in ("...", "\N{HORIZONTAL ELLIPSIS}", "\033[31mvmx\033[m", "**vmx**"):
        assert "has other text" in error_of(text.replace(" vmx ", f" {stand_in} "))


@pytest.mark.parametrize("line", ["CPU family", "Model", "Flags"])
def test_a_missing_line_is_named(line):
    assert f"'{line}' is missing" in error_of(re.sub(f"(?im)^{line}\t.*\n", "", cpuinfo(FLAGS)))


def verify_report(section=None, name=None, reason=None, state="no"):
    """Constructed: the shape is that of a real run, and the host is a good one with our modules."""
    report = pebsprobe_json("verify", status=None)
    report["capture"] = json.loads((DATA / "captures/emulated-icelake-sp-6.12.json").read_text())
    report["capture"]["facts"] |= {
        "kvm_intel.pebsprobe_version": "2",
        "kvm_intel.adaptive_pebs": "1",
        "kvm.msr.0x345": "0x64c5",
    }
    passed = {"state": "yes", "ran": True, "reasons": []}
    report["guest"] |= passed
    for capability in TRIED:
        report["capabilities"][capability] |= passed | {"promised": "yes"}
    if section:
        finding = report[section].setdefault(name, {}) if name else report[section]
        finding |= {"state": state, "ran": True, "reasons": [{"id": reason}]}
    report["state"] = state if section else "yes"
    Path("verify.json").write_text(json.dumps(report))
    return report


TRIED = ["counters", "pebs", "pebs-adaptive", "pebs-mem", "lbr"]
WITH_PEBS = ["pebs", "pebs-adaptive", "pebs-mem"]


def lacking(path):
    answers = pebsprobe_json("host", "--from", path)["capabilities"]
    return {
        name: [reason["id"] for reason in answers[name]["reasons"]]
        for name in TRIED
        if answers[name]["state"] != "yes"
    }


@pytest.mark.parametrize(
    ("section", "name", "reason", "lost"),
    [
        ("guest", None, "kvm-cannot-run-guest", TRIED),
        ("capabilities", "counters", "no-right-samples", TRIED),
        ("capabilities", "pebs", "wrong-samples", WITH_PEBS),
        ("capabilities", "pebs-mem", "wrong-samples", ["pebs-mem"]),
        ("isolation", "registers", "host-data-in-guest", TRIED),
        ("isolation", "branches", "kvm-lbr-leak", ["lbr"]),
        ("isolation", "branch-group", "kvm-adaptive-leak", WITH_PEBS),
        ("isolation", "records", "host-data-in-guest", WITH_PEBS),
        ("isolation", "memory-group", "cpu-stale-address", WITH_PEBS),
        ("isolation", "trace", "host-data-in-guest", TRIED),
    ],
)
def test_what_verify_saw_fail_is_a_no_with_its_cause(section, name, reason, lost):
    verify_report(section, name, reason)
    assert lacking("verify.json") == {capability: [reason] for capability in lost}
    Path("again.json").write_text(pebsprobe("capture", "--from", "verify.json").stdout)
    assert lacking("again.json") == lacking("verify.json")


def test_every_command_heeds_a_failed_verify():
    verify_report("isolation", "records", "host-data-in-guest")
    source = ["--from", "verify.json"]
    [row] = pebsprobe_json("fleet", "verify.json")["hosts"]
    assert (row["capabilities"]["pebs"], row["blockers"]) == ("no", ["host-data-in-guest"])
    assert "guest-pebs=" not in pebsprobe("export", "nfd", *source).stdout
    for result in (
        pebsprobe("check", "pebs", *source, status=1),
        translate(domain(), host="verify.json", status=1),
        pebsprobe("qemu", "--print", *source, "--", "kvm", "-cpu", "host,pebs=on", status=1),
    ):
        assert "[host-data-in-guest]" in result.stdout + result.stderr


def test_a_guest_with_pebs_gets_no_lbr_that_verify_saw_leak():
    verify_report()
    assert "lbr-fmt=0" not in translate(domain(), host="verify.json").stdout
    verify_report("isolation", "branches", "kvm-lbr-leak")
    assert "lbr-fmt=0" in translate(domain(), host="verify.json").stdout


def test_only_a_failure_of_verify_takes_something_away():
    verify_report()
    assert lacking("verify.json") == {}
    verify_report("isolation", "branches", "needs-root", "unknown")
    assert lacking("verify.json") == {}
    verify_report("isolation", "of-a-later-release", "of-a-later-release")
    assert lacking("verify.json")["pebs"] == ["host-data-in-guest"]


@pytest.mark.parametrize("part", ["guest", "capabilities", "isolation"])
def test_a_report_of_verify_that_lacks_a_part_is_refused(part):
    report = verify_report("isolation", "records", "host-data-in-guest")
    del report[part]
    assert "'pebsprobe verify' is missing" in error_of(json.dumps(report))
