# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that stand for a host, as people really hand them over."""

import json
import re
import textwrap

import pytest
from support import DATA, pebsprobe, pebsprobe_json, run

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
    whole = facts_of(text)
    for size in range(text.index("Genuine"), len(text), 3):
        for cut in (text[:size], "\n".join(line[:size] for line in text.split("\n"))):
            result = pebsprobe("capture", "--from", "-", input=cut, status=None)
            if result.returncode == 0:
                assert json.loads(result.stdout) == whole, cut
            else:
                assert re.search("is missing|is cut short", result.stderr), cut


@pytest.mark.parametrize("line", ["CPU family", "Model", "Flags"])
def test_a_missing_line_is_named(line):
    assert f"'{line}' is missing" in error_of(re.sub(f"(?im)^{line}\t.*\n", "", cpuinfo(FLAGS)))
