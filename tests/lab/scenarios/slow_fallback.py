# SPDX-License-Identifier: LGPL-2.1-or-later
"""An optional request never stops a guest, whatever the host has lost since the define."""

import moving
import our_qemu
from steps import define, domain, locked_mib, selftest, states

NAMED = domain("optional").replace("<cpu mode='host-passthrough'>", moving.NAMED)


def boot_and_look(host, command="virsh -q start guest"):
    """What works in the guest, as it finds itself and as `domains` had foretold."""
    foretold = host.json("pebsprobe domains")["domains"][0]
    host.run(f"{command} && in-guest")
    found = {name for name, state in states(selftest(host.guest)).items() if state == "yes"}
    assert foretold["next_start"] == "allowed"
    for job, capability in (("precise-loads", "pebs"), ("branch-stacks", "lbr")):
        assert (foretold["jobs"][job]["state"] == "yes") == (capability in found)
    return found


def stop(host):
    host.run("virsh -q destroy guest")
    host.wait_until_kvm_is_unused()


def test_an_optional_guest_starts_with_what_is_left(boot_movable):
    host = boot_movable("ours", libvirt=True)
    host.run("start-libvirtd")
    define(host, NAMED)
    stored = host.run("virsh dumpxml guest")
    assert our_qemu.PATH in stored

    host.load_kvm("stock")
    assert boot_and_look(host) == {"counters", "pebs"}
    stop(host)

    host.load_kvm("stock", "ept=0")
    assert boot_and_look(host) == {"counters"}
    assert locked_mib(host) == 0
    stop(host)

    # The host reboots without our QEMU, and libvirt fails to autostart the guest.
    host.run(f"virsh -q autostart guest; mv {our_qemu.PATH} /var/lib/pebsprobe-qemu /tmp")
    host.run("kill $(pidof libvirtd); while pidof libvirtd; do usleep 100000; done")
    host.load_kvm("ours", "full_pmu=1")
    host.run("rm /run/libvirt/qemu/autostarted; start-libvirtd")
    assert host.run("virsh -q domstate guest").strip() == "shut off"
    assert boot_and_look(host, "pebsprobe-autostart") >= {"pebs-mem", "lbr"}
    assert host.run("virsh dumpxml --inactive guest") == stored
