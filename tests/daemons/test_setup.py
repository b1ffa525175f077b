# SPDX-License-Identifier: LGPL-2.1-or-later
"""The steps of setup that need no package manager and no KVM. tests/system/setup has the others."""

import fcntl
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
from services import OURS, store_needing_our_qemu
from support import HOOK, ICE_LAKE, ROOT, pebsprobe, pebsprobe_json, run, virsh, with_facts

MODULES = Path("/usr/lib/pebsprobe-kvm")
STEPS = Path("/usr/share/pebsprobe/setup")


@pytest.fixture(autouse=True)
def no_state_is_left():
    target = HOOK.readlink()
    yield
    Path("/run/pebsprobe-undoing").unlink(missing_ok=True)
    shutil.rmtree("/var/lib/pebsprobe-setup", ignore_errors=True)
    shutil.rmtree(MODULES, ignore_errors=True)
    HOOK.unlink(missing_ok=True)
    HOOK.symlink_to(target)


def for_amd():
    """Whatever this machine's CPU is, no step is then about its modules."""
    return "--from", with_facts({"cpuid.0x0": "0x10 0x68747541 0x444d4163 0x69746e65"}, ICE_LAKE)


def results(report):
    return {step["id"]: step["result"] for step in report["steps"]}


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1), (b"no\n", 1)])
def test_it_asks_once(answer, status):
    HOOK.unlink()
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = ["pebsprobe", "setup", *for_amd()]
    result = subprocess.run(command, stdin=theirs, capture_output=True, text=True)
    os.close(ours)
    os.close(theirs)
    assert (result.returncode, result.stderr.count("Go on?")) == (status, 1)
    assert "Let libvirt run the hook" in result.stdout and HOOK.exists() == (status == 0)


def test_it_changes_nothing_unasked_or_beside_another_run():
    HOOK.unlink()
    pebsprobe("setup", "--dry-run", *for_amd())
    assert "give --yes" in pebsprobe("setup", *for_amd(), status=2).stderr
    with open("/run/pebsprobe-setup.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "still running" in pebsprobe("setup", "--yes", *for_amd(), status=2).stderr
    assert not HOOK.exists()


def test_a_second_run_has_nothing_to_do_and_an_undo_takes_the_link_back():
    HOOK.unlink()
    assert results(pebsprobe_json("setup", "--yes", *for_amd())) == {"hook": "done"}
    assert results(pebsprobe_json("setup", *for_amd())) == {}
    pebsprobe("setup", "--undo", "--yes")
    assert not HOOK.exists() and results(pebsprobe_json("setup", "--undo")) == {}


@pytest.fixture
def our_qemu(libvirtd, write_file):
    write_file("/var/lib/pebsprobe-qemu/pebs", "1\n")
    write_file(MODULES / "9.9.9/kvm.ko")
    shutil.copy("/usr/bin/qemu-system-x86_64", OURS)
    store_needing_our_qemu(libvirtd, "optional")
    libvirtd.restart(preload="")
    yield
    Path(OURS).unlink()


def undo(status):
    report = pebsprobe_json("setup", "--undo", "--yes", status=status)
    return results(report), [note["id"] for note in report["notes"]]


def test_an_undo_removes_nothing_until_the_guests_can_do_without(our_qemu):
    virsh("start", "guest")
    virsh("managedsave", "guest")
    assert undo(1) == ({}, ["guests-saved"])
    assert OURS in virsh("dumpxml", "--inactive", "guest").stdout

    virsh("start", "guest")
    assert undo(3) == ({"guests": "done"}, ["power-cycle"])
    assert virsh("domstate", "guest").stdout.strip() == "running" and MODULES.exists()
    assert OURS not in virsh("dumpxml", "--inactive", "guest").stdout

    virsh("destroy guest; start guest")
    assert undo(0) == ({"remove-modules": "done", "remove-packages": "done"}, [])
    assert not MODULES.exists()


def test_an_undo_waits_for_libvirt(write_file):
    write_file(MODULES / "9.9.9/kvm.ko")
    assert undo(1) == ({}, ["libvirt"]) and MODULES.exists()


@pytest.mark.parametrize(
    ("files", "release"),
    [
        ({}, "99.10.1-x"),
        ({"/etc/default/grub": 'GRUB_DEFAULT="1>gnulinux-99.9.1-x-advanced-0f"'}, "99.9.1-x"),
        ({"/etc/default/grub": "GRUB_DEFAULT='With Linux 99.9.1-x-rt'"}, "99.9.1-x-rt"),
        ({"/etc/kernel/proxmox-boot-pin": "99.9.1-x\n"}, "99.9.1-x"),
    ],
)
def test_the_next_kernel_is_the_chosen_one_or_the_newest(write_file, files, release):
    for each in ("99.9.1-x", "99.9.1-x-rt", "99.10.1-x"):
        write_file(f"/usr/lib/modules/{each}/kernel/stock.ko")
    write_file("/usr/lib/modules/100.0.1-removed/modules.dep")
    write_file("/etc/modprobe.d/00-pebsprobe.conf")
    write_file("/etc/modules-load.d/pebsprobe.conf")
    run(STEPS / "modules", "configure", "/usr/sbin/pebsprobe-load-kvm", "full_pmu=1")
    for name, text in files.items():
        write_file(name, text)
    assert f"Linux {release} boots next" in run(STEPS / "after-upgrade").stdout

    write_file(MODULES / release / "kvm.ko")
    assert run(STEPS / "after-upgrade").stdout == ""


@pytest.mark.parametrize("profile", ["#include <local/usr.sbin.libvirtd>", "no local rules"])
def test_the_hook_of_another_prefix_is_linked_only_once_apparmor_allows_it(write_file, profile):
    write_file("/etc/apparmor.d/usr.sbin.libvirtd", f"profile libvirtd {{\n{profile}\n}}\n")
    write_file("/etc/apparmor.d/local/usr.sbin.libvirtd", "/srv/own r,")
    rules = Path("/etc/apparmor.d/local/usr.sbin.libvirtd")
    HOOK.unlink()
    # This machine's own security modules must not be told.
    hidden = ["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none /sys; "$@"', "-"]
    step = [*hidden, STEPS / "hook"]

    result = run(*step, "add", "/opt/sbin/pebsprobe-hook", "unused", status=None)
    assert HOOK.is_symlink() == (result.returncode == 0) == ("<local/" in profile)
    if HOOK.is_symlink():
        assert rules.read_text() == "/srv/own r,\n/opt/sbin/pebsprobe-* PUx,\n"
        run(*step, "remove", "/opt/sbin/pebsprobe-hook")
        assert rules.read_text() == "/srv/own r,\n" and not HOOK.is_symlink()


def test_meson_links_no_hook_that_libvirt_may_be_unable_to_execute(tmp_path):
    run("meson", "setup", "--prefix=/opt", "--sysconfdir=/etc", tmp_path, ROOT)
    installed = run("meson", "introspect", "--installed", tmp_path).stdout
    assert "/opt/sbin/pebsprobe-hook" in installed and str(HOOK) not in installed
