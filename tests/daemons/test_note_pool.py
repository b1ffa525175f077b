# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobe-note-pool with a real libvirtd and a running guest. Only KVM's answers are mocked."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from services import journal
from support import run, tcg_domain, virsh, wait_until

NAMESPACE = "urn:pebsprobe:pool"
WITH_MOCK = """
    mount -t tmpfs none /sys/class
    mount -t tmpfs none /dev
    mkdir -p /sys/class/misc/kvm
    touch /dev/kvm
    ln -s /run/systemd/journal/dev-log /dev/log
    LD_PRELOAD=./mock-kvm.so ASAN_OPTIONS=verify_asan_link_order=0 exec pebsprobe-note-pool guest
"""
NOTE_POOL = ["unshare", "--mount", "sh", "-ec", WITH_MOCK]


def complaints():
    return len(journal(SYSLOG_IDENTIFIER="pebsprobe-note-pool"))


def note():
    return virsh("metadata", "guest", NAMESPACE, "--live").stdout


@pytest.fixture(autouse=True)
def guest(clean_slate, libvirtd):
    run("cc", "-shared", "-fPIC", "-o", "mock-kvm.so", Path(__file__).with_name("mock-kvm.c"))
    virsh("define", "/dev/stdin", input=tcg_domain())
    virsh("start", "guest")


@contextmanager
def lock_held():
    """As by a long move: libvirt holds the domain's lock while it waits for a stopped QEMU."""
    qemu = int(Path("/run/libvirt/qemu/guest.pid").read_text())
    os.kill(qemu, signal.SIGSTOP)
    with subprocess.Popen(["virsh", "-q", "suspend", "guest"]):
        try:
            wait_until(lambda: "occupied" in virsh("domcontrol", "guest").stdout)
            yield
        finally:
            os.kill(qemu, signal.SIGCONT)


def test_a_guest_that_brings_its_note_needs_no_lock():
    run(*NOTE_POOL)
    before = note(), complaints()
    with lock_held():
        run(*NOTE_POOL)
    assert (note(), complaints()) == before


def test_a_note_of_another_pool_is_replaced():
    run(*NOTE_POOL)
    right = note()
    virsh(
        "metadata", "guest", NAMESPACE, "--live", "--key", "p", "--set", right.replace("4c5", "5")
    )
    assert note() != right
    run(*NOTE_POOL)
    assert note() == right


def test_the_note_is_written_however_long_the_lock_is_held():
    def timeouts():
        return Path("/run/libvirtd.log").read_text().count("cannot acquire state change lock")

    before, complained = timeouts(), complaints()
    with lock_held():
        writer = subprocess.Popen(NOTE_POOL)
        wait_until(lambda: timeouts() > before)
    assert writer.wait() == 0
    assert 'capabilities="0x4c5"' in note() and complaints() == complained


def test_a_guest_that_has_gone_is_no_cause_for_complaint():
    before = complaints()
    for command in ("destroy", "undefine"):
        virsh(command, "guest")
        run(*NOTE_POOL)
    assert complaints() == before


def test_a_real_failure_is_logged(libvirtd):
    before = complaints()
    libvirtd.stop()
    run(*NOTE_POOL, status=1)
    libvirtd.start()
    wait_until(lambda: complaints() == before + 1)
