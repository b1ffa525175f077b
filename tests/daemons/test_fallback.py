# SPDX-License-Identifier: LGPL-2.1-or-later
"""A start of a stored domain that no longer suits the host. The lab has it with real KVM guests."""

import re
from pathlib import Path

import libvirt
import pytest
from services import OURS, journal, store_needing_our_qemu
from support import domain, run, virsh, with_facts, write_policy

STOCK = "/usr/bin/qemu-system-x86_64"
UNIT = Path("/usr/lib/systemd/system/pebsprobe-autostart.service")
AUTOSTARTED = Path("/run/libvirt/qemu/autostarted")


def test_a_guest_runs_with_less_and_what_is_stored_stays(test_driver):
    write_policy(capture=with_facts({"qemu.pebs": "1"}))
    secret = "<graphics type='vnc' passwd='hunter2'/></devices>"
    xml = domain("optional").replace("i686", "x86_64").replace("</devices>", secret)
    guest = test_driver.defineXML(
        xml.replace("<devices>", f"<devices><emulator>{STOCK}</emulator>")
    )
    stored = guest.XMLDesc()
    guest.createWithFlags(0)

    running = guest.XMLDesc(libvirt.VIR_DOMAIN_XML_SECURE)
    assert OURS in stored and OURS not in running and "hunter2" in running
    guest.destroy()
    assert guest.XMLDesc() == stored


@pytest.mark.parametrize("flags", [[], ["--force-boot"], ["--paused", "--bypass-cache"]])
def test_an_optional_guest_starts_once_our_qemu_is_gone(libvirtd, flags):
    store_needing_our_qemu(libvirtd, "optional")
    virsh("start", "guest", *flags)
    assert virsh("domstate", "guest").stdout.strip() == (
        "paused" if "--paused" in flags else "running"
    )
    assert OURS not in virsh("dumpxml", "guest").stdout
    assert OURS in virsh("dumpxml", "--inactive", "guest").stdout
    assert journal(PEBSPROBE_OPERATION="start", PEBSPROBE_OUTCOME="degraded")


def test_a_saved_guest_is_restored_and_not_booted_in_its_place(libvirtd):
    store_needing_our_qemu(libvirtd, "optional")
    virsh("start guest; metadata guest urn:note --key note --set '<kept/>' --live")
    virsh("managedsave guest; start guest")
    assert "kept" in virsh("dumpxml", "guest").stdout
    virsh("managedsave guest; start --force-boot guest")
    assert "kept" not in virsh("dumpxml", "guest").stdout
    assert virsh("list", "--all", "--with-managed-save", "--name").stdout.split() == []


def test_a_requirement_is_refused_with_the_reason(libvirtd):
    store_needing_our_qemu(libvirtd, "require")
    assert "[qemu-no-pebs]" in virsh("start", "guest", status=1).stderr


def test_autostart_gets_the_fallback_too(libvirtd):
    for name in ("automatic", "manual"):
        store_needing_our_qemu(libvirtd, "optional", name)
    virsh("autostart", "automatic")
    libvirtd.stop()
    AUTOSTARTED.unlink()
    libvirtd.start()
    assert virsh("list", "--name").stdout.split() == []

    run(re.search("ExecStart=(.*)", UNIT.read_text())[1])
    assert virsh("list", "--name").stdout.split() == ["automatic"]
    # This keeps the unit from starting a guest that somebody has shut down since.
    assert AUTOSTARTED.exists() and f"ConditionPathExists=!{AUTOSTARTED}" in UNIT.read_text()
    assert run("systemd-analyze", "verify", UNIT).stderr == ""
