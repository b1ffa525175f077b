# SPDX-License-Identifier: LGPL-2.1-or-later
"""A Linux guest whose vCPUs are restarted under it, and what it is told of BTS."""

import re

import cache
import image
import our_qemu
import pytest
from steps import define, domain, start, take

DATA_ADDRESS = 8
WORK = {"period": 100003, "loads": 20_000_000}
ALL_RIGHT = (199, 199)
MACHINE = "<vcpu current='1'>2</vcpu><pm><suspend-to-mem enabled='yes'/></pm>"
SECOND = "/sys/devices/system/cpu/cpu1"


class OnCpu:
    def __init__(self, shell, cpu):
        self.run = lambda command: shell.run(f"taskset {1 << cpu} {command}")


def samples(what, shell, cpu, fields=DATA_ADDRESS):
    taken = take(OnCpu(shell, cpu), **WORK, fields=fields)
    print(f"  {what}, CPU {cpu}: {taken['samples']} samples, of which {taken['right']} are right")
    return taken["samples"], taken["right"]


def stale_entries(host):
    [row] = host.json("pebsprobe domains")["domains"]
    return row["suppressed"]["pebs_stale_format"]


def check_right(what, host, cpu, fields=DATA_ADDRESS):
    before = stale_entries(host)
    assert samples(what, host.guest, cpu, fields) == ALL_RIGHT, what
    assert stale_entries(host) == before, what


def apply_remedy(host):
    advice = " ".join(host.run("pebsprobe explain loss-stale-format").split())
    command = re.search("'(perf record .*)', and then the same without -d", advice)[1]
    host.guest.run(f"{command} && {command.replace(' -d', '')}")


def check_counted_and_remedied(what, host):
    before = stale_entries(host)
    assert samples(what, host.guest, 1) != ALL_RIGHT, what
    assert stale_entries(host) > before, what
    apply_remedy(host)
    check_right("after the remedy", host, 1)


def plug(host):
    host.run("virsh -q setvcpus guest 2")
    host.guest.run(f"until [ -e {SECOND}/online ]; do usleep 10000; done; echo 1 >{SECOND}/online")


def unplug(host):
    host.run("virsh -q setvcpus guest 1")
    host.guest.run(f"while [ -e {SECOND} ]; do usleep 10000; done")


def take_offline_and_online(shell):
    shell.run(f"echo 0 >{SECOND}/online && echo 1 >{SECOND}/online")


def suspend_and_wake(host):
    host.run(
        "in-guest 'touch slept; echo mem >/sys/power/state' & "
        "until virsh -q domstate guest | grep -q pmsuspended; do usleep 100000; done; "
        "virsh -q dompmwakeup guest && wait $!"
    )
    # A guest that cannot wake boots afresh.
    host.guest.run("rm slept")


def check_bts_is_refused(guest):
    """Linux takes this event for BTS, which KVM does not have."""
    assert " bts " not in guest.run("grep flags /proc/cpuinfo")
    guest.run("profile -e branches:u -c 1 workload split 1", status=255)
    assert guest.kernel_complaints() == ""


@pytest.mark.parametrize("qemu", ["stock", "ours"])
def test_a_profile_is_right_or_its_fault_is_counted(boot_ours, qemu):
    files = our_qemu.add_to(image.Archive()) if qemu == "ours" else image.Archive()
    files.copy(cache.vmlinuz(), "/guest/vmlinux")
    host = boot_ours("icelake-sp", extra=files, libvirt=True)
    host.run("start-libvirtd")
    define(host, domain(extra=MACHINE))
    guest = start(host)
    assert (our_qemu.PATH in host.run("virsh -q dumpxml guest")) == (qemu == "ours")
    check_bts_is_refused(guest)

    plug(host)
    check_right("plugged for the first time", host, 1)
    unplug(host)
    plug(host)
    check_counted_and_remedied("plugged again", host)
    take_offline_and_online(guest)
    check_counted_and_remedied("online again", host)

    check_right("before S3", host, 0)
    suspend_and_wake(host)
    check_right("after S3", host, 0)
    check_counted_and_remedied("after S3", host)

    # A new kernel takes the format to be the basic one, and does not write that.
    check_right("before a reset", host, 0)
    unplug(host)
    host.run("virsh -q reset guest && in-guest")
    plug(host)
    for cpu in (0, 1):
        check_right("after a reset", host, cpu, fields=0)
    assert guest.kernel_complaints() == host.kernel_complaints() == ""


def test_linux_loses_the_format_without_kvm_too(boot):
    host = boot("icelake-sp", cpus=2)
    assert samples("on the host", host, 1) == ALL_RIGHT
    take_offline_and_online(host)
    assert samples("online again", host, 1) != ALL_RIGHT


def test_our_qemu_promises_no_bts_on_stock_kvm(boot):
    host = boot("icelake-sp", extra=our_qemu.add_to(image.Archive()))
    host.run(f"start-guest {our_qemu.PATH} -enable-kvm -cpu host,pebs=on")
    check_bts_is_refused(host.guest)
