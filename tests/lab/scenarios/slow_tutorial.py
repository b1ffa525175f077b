# SPDX-License-Identifier: LGPL-2.1-or-later
"""The tutorial's commands that need an Intel host. tests/system/tutorial runs the others."""

import os
import re

import image
import modules
from cache import ROOT, run

TUTORIAL = ROOT / "docs/tutorial.md"
EXAMPLE = re.compile(r"^(host\$|guest#) (.*)\n((?:(?!host\$|guest#|```).*\n)*)", re.MULTILINE)


def for_the_lab(xml):
    """The guest boots from a kernel file, and takes its commands on a second serial port."""
    boot = "<kernel>/guest/vmlinux</kernel><initrd>/guest/initrd</initrd>"
    ports = """<serial type='file'><source path='/run/guest.console'/></serial>
               <serial type='pipe'><source path='/run/guest'/></serial>"""
    return xml.replace("</os>", f"{boot}<cmdline>{image.COMMAND_LINE}</cmdline></os>").replace(
        "<serial type='pty'/>", ports
    )


def without_figures(text):
    return re.sub(r"[\d.]+", "0", text).split()


def test_the_commands_print_what_the_tutorial_shows(boot, tmp_path):
    """UPDATE_FIXTURES=1 writes their output into it."""
    text = TUTORIAL.read_text()
    run("qemu-img", "create", "-f", "qcow2", tmp_path / "disk", "1M")
    files = modules.add_to(image.Archive())
    files.copy(tmp_path / "disk", "/var/lib/libvirt/images/guest.qcow2")
    host = boot("icelake-sp", libvirt=True, extra=files)
    host.write("guest.xml", for_the_lab(re.search(r"```xml\n(.*?)```", text, re.DOTALL)[1]))

    def follow(example):
        prompt, command, _ = example.groups()
        if command.endswith("verify"):
            host.load_kvm("ours", re.search(r"options kvm_intel (\S+)'", text)[1])
            host.run("start-libvirtd")
        shell = host if prompt == "host$" else host.guest
        output = shell.run(command.removeprefix("sudo "), status=int("check" in command))
        if "virsh start" in command:
            host.run("in-guest")
        lines = [line.rstrip() for line in output.strip("\n").splitlines()]
        return "\n".join([f"{prompt} {command}", *lines, ""])

    actual, count = EXAMPLE.subn(follow, text)
    if os.environ.get("UPDATE_FIXTURES"):
        TUTORIAL.write_text(actual)
    assert count >= 7 and "stride" in EXAMPLE.findall(actual)[-1][2]
    assert without_figures(actual) == without_figures(TUTORIAL.read_text())
