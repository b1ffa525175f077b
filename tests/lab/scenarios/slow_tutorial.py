# SPDX-License-Identifier: LGPL-2.1-or-later
"""The tutorial from where it needs an Intel host. tests/system/tutorial runs its beginning."""

import os
import re

import installed
import modules
from cache import ROOT, kernel
from steps import define, domain, start

TUTORIAL = ROOT / "docs/tutorial.md"
IN_GUEST = re.compile(r"^guest# (.*)\n((?:(?!guest#|```).*\n)*)", re.MULTILINE)
VERIFIED = re.compile(r"^Verified: .*\n(?:(?!```|note ).+\n)*", re.MULTILINE)


def without_figures(text):
    return re.sub(r"[\d.]+", "0", text).split()


def trimmed(output):
    return "".join(f"{line.rstrip()}\n" for line in output.strip("\n").splitlines())


def test_the_commands_print_what_the_tutorial_shows(boot):
    """UPDATE_FIXTURES=1 writes their output into it."""
    text = TUTORIAL.read_text()
    host = boot("icelake-sp", libvirt=True, extra=installed.archive(kernel("6.12"), modules.ours()))
    host.run("depmod; start-libvirtd")
    verified = VERIFIED.search(trimmed(host.run("pebsprobe setup --yes")))[0]

    [line] = re.search(r"```xml\n(.*?)```", text, re.DOTALL)[1].splitlines()
    define(host, re.sub("<feature .*?/>", line, domain()))
    guest = start(host)

    def follow(example):
        return f"guest# {example[1]}\n{trimmed(guest.run(example[1]))}"

    actual, count = IN_GUEST.subn(follow, VERIFIED.sub(verified, text))
    if os.environ.get("UPDATE_FIXTURES"):
        TUTORIAL.write_text(actual)
    assert count == 2 and "stride" in IN_GUEST.findall(actual)[-1][1]
    assert without_figures(actual) == without_figures(TUTORIAL.read_text())
