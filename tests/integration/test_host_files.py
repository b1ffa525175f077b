# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that stand for a host, as people really hand them over."""

import json
import re

import pytest
from support import DATA, pebsprobe, pebsprobe_json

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
