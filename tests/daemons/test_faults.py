# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sixteen clients define and start at once, while our side breaks under them."""

import itertools
import os
import resource
import socket
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import libvirt
import pytest
from support import (
    HOOK,
    ICE_LAKE,
    POLICY,
    SANITIZED,
    TEST_DRIVER,
    domain,
    gets_pebs,
    record_of,
    run,
    tcg_domain,
    translate,
    virsh,
    wait_until,
    write_policy,
)

CLIENTS = 16
DENY_ALL = "<rule pebs='deny'/>"
WORKER_FAULTS = {
    "crashes": "kill -SEGV $$",
    "hangs": "exec sleep 600",
    "leaves-a-child": "sleep 600 & exit 0",
    "is-missing": None,
    "prints-rubbish": "echo \"<domain type='kvm'><name>rubbish</name></domain>\"",
    "never-stops-printing": "exec yes",
}


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except libvirt.libvirtError:
        return None


def client(number):
    """Odd clients did not opt in, and must succeed. Returns whether this one's guest runs."""
    name = f"client-{number}"
    connection = libvirt.open("qemu:///system")
    guest = attempt(connection.defineXML, tcg_domain(False if number % 2 else "optional", name))
    running = guest is not None and attempt(guest.create) == 0
    connection.close()

    # The policy denies every domain, so whatever this stores must not have PEBS.
    if number % 4 == 0:
        other = libvirt.open(TEST_DRIVER)
        try:
            stored = other.defineXML(domain("optional", name))
            assert stored.name() == name and not gets_pebs(stored.XMLDesc())
        except libvirt.libvirtError as error:
            assert "[policy-invalid]" in str(error)
        other.close()
    return running


def crowd():
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(client, range(CLIENTS)))


class Bystander:
    """A running guest, a stored definition and libvirtd itself, none of which may suffer."""

    def __init__(self, libvirtd):
        write_policy(DENY_ALL, capture=ICE_LAKE)
        Path("bystander.xml").write_text(tcg_domain(name="bystander"))
        virsh("define bystander.xml; start bystander")
        self.libvirtd = libvirtd.process
        self.definition = Path("/etc/libvirt/qemu/bystander.xml").read_text()
        self.qemu = Path("/run/libvirt/qemu/bystander.pid").read_text()
        self.descriptors = self.count_descriptors()

    def count_descriptors(self):
        return len(os.listdir(f"/proc/{self.libvirtd.pid}/fd"))

    def check(self):
        assert self.libvirtd.poll() is None
        assert "running" in virsh("qemu-monitor-command", "bystander", "query-status").stdout
        assert Path("/run/libvirt/qemu/bystander.pid").read_text() == self.qemu
        assert Path("/etc/libvirt/qemu/bystander.xml").read_text() == self.definition

        for stored in Path("/etc/libvirt/qemu").glob("*.xml"):
            assert ET.parse(stored).findtext("name") == stored.stem
        for name in set(virsh("list", "--name").stdout.split()) - {"bystander"}:
            xml = virsh("dumpxml", name).stdout
            assert (record_of(xml) is None) == (int(name.split("-")[1]) % 2 == 1)
            virsh("destroy", name)

        wait_until(lambda: self.count_descriptors() <= self.descriptors)
        assert (
            run(
                "ps", "-o", "stat,comm", "--no-headers", "--ppid", self.libvirtd.pid, status=None
            ).stdout
            == ""
        )
        wait_until(lambda: run("pgrep", "-x", "sleep|yes", status=None).stdout == "")


@pytest.fixture
def bystander(libvirtd, test_driver):
    return Bystander(libvirtd)


def test_with_nothing_broken_all_start(bystander):
    assert crowd() == [True] * CLIENTS
    bystander.check()


@pytest.mark.parametrize("fault", WORKER_FAULTS)
def test_the_worker(bystander, replace_worker, fault):
    replace_worker(WORKER_FAULTS[fault])
    assert crowd() == [False, True] * (CLIENTS // 2)
    bystander.check()


def test_the_policy_is_half_written(bystander):
    whole = POLICY.read_text()
    with ThreadPoolExecutor(1) as pool:
        clients = pool.submit(crowd)
        for size in itertools.cycle(range(len(whole) + 1)):
            POLICY.write_text(whole[:size])
            if clients.done():
                break
    assert all(clients.result()[1::2])
    bystander.check()


def test_the_disk_is_full(bystander):
    # The definitions, the policy and the hook's notes. libvirt itself then fails to store anything.
    folders = ["/etc/libvirt", "/etc/pebsprobe", "/run/pebsprobe-arrivals"]
    os.makedirs(folders[2], exist_ok=True)
    run("mount", "-t", "tmpfs", "notes", folders[2])
    try:
        for folder in folders:
            run("mount", "-o", "remount,size=1M", folder)
            run("sh", "-c", f"cat /dev/zero >{folder}/filler", status=1)
        assert crowd() == [False] * CLIENTS
        virsh("define", "bystander.xml", status=1)
        run(
            "/usr/sbin/pebsprobe-hook",
            "guest",
            "migrate",
            "begin",
            "-",
            input=translate(domain("optional")).stdout,
        )
    finally:
        for folder in folders:
            Path(folder, "filler").unlink(missing_ok=True)
            run("mount", "-o", "remount,size=50%", folder)
        run("umount", folders[2])
    bystander.check()


@pytest.mark.parametrize("log", ["socket", "dev-log"])
def test_the_hook_still_decides_when_the_log_is_stuck(log, replace_worker):
    if log == "dev-log":
        replace_worker(None)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stuck:
        stuck.bind("stuck")
        os.chmod("stuck", 0o666)
        sender = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        with sender, pytest.raises(BlockingIOError):
            while True:
                sender.sendto(b"x", socket.MSG_DONTWAIT, "stuck")
        hook = f"timeout 60 {HOOK} guest prepare begin -"
        script = f"mount --bind stuck /run/systemd/journal/{log}; {hook}"
        granted = translate(domain()).stdout
        result = run("unshare", "--mount", "sh", "-ec", script, input=granted, status=1)
    assert ("PEBS refused" if log == "socket" else "cannot be checked") in result.stderr


def under_caps():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    # ASan reserves terabytes of address space.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))


@pytest.mark.parametrize(
    ("command", "text", "complaint"),
    [
        ("translate /dev/zero", "", "16 MiB"),
        ("--from /dev/zero", "", "16 MiB"),
        ("translate", "<a>" * 300, "depth"),
        ("translate", "<a>" + "<a/>" * 4000000, "tags and attributes"),
        ("translate", "<a " + "b='' " * 3000000, "256 attributes"),
        ("--from -", '{"a":' * 17, "too deep"),
        ("--from -", '{"a":[' + "{}," * 5000000 + "0]}", "128 KiB"),
    ],
    ids=range(7),
)
def test_each_limit_refuses_within_caps_on_memory_and_time(command, text, complaint):
    assert (
        complaint
        in run("pebsprobe", *command.split(), input=text, status=2, preexec_fn=under_caps).stderr
    )
