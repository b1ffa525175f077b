# SPDX-License-Identifier: LGPL-2.1-or-later
"""`pebsprobe setup` with a real kvm_intel and a real guest. tests/system/setup has the packages."""

import json

import installed
import modules
from cache import kernel
from steps import define, domain, selftest, start, states


def set_up(host, options="", status=0):
    report = json.loads(host.run(f"pebsprobe setup --yes --json {options} 2>log", status=status))
    assert all(step["result"] == "done" for step in report["steps"]), host.run("cat log")
    return [step["id"] for step in report["steps"]]


def test_a_host_is_set_up_and_taken_back(boot):
    host = boot("icelake-sp", libvirt=True, extra=installed.archive(kernel("6.12"), modules.ours()))
    host.run("depmod; start-libvirtd")
    stock = states(host.json("pebsprobe host"))

    assert set_up(host) == ["options", "reload", "verify"]
    assert states(host.json("pebsprobe host"))["pebs-mem"] == "yes" != stock["pebs-mem"]
    assert set_up(host) == ["verify"]
    define(host, domain().replace("name='pebs'", "name='pebs-mem'"))

    host.run("mkdir -p /lib/modules/6.12.999/kernel")
    notice = " ".join(host.run("/usr/share/pebsprobe/setup/after-upgrade").split())
    assert "Linux 6.12.999 boots next" in notice and "would not start: guest." in notice
    host.run("rm -r /lib/modules/6.12.999")

    start(host)
    assert set_up(host, "--undo", status=3) == ["guests"]
    host.run("virsh destroy guest")
    assert set_up(host, "--undo") == ["remove-modules", "remove-packages", "reload"]
    assert states(host.json("pebsprobe host")) == stock
    assert states(selftest(start(host)))["pebs"] == "yes"
    assert host.kernel_complaints() == ""
