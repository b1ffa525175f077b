# SPDX-License-Identifier: LGPL-2.1-or-later
"""doctor."""

import json
from pathlib import Path

import pytest
from support import (
    DAEMON,
    HOOK,
    NOBODY,
    POLICY,
    domain,
    pebsprobe,
    pebsprobe_json,
    run,
    translate,
    wait_until,
    write_policy,
)


def examine(**options):
    """The checks that are not ok, other than those of this machine's security modules."""
    checks = pebsprobe_json("doctor", status=None, **options)["checks"]
    assert all((check["result"] == "ok") == (check["fix"] is None) for check in checks)
    return {
        check["id"]: check
        for check in checks
        if check["result"] != "ok" and check["id"] != "selinux"
    }


def test_doctor_finds_a_sound_host_sound(pebsprobed, libvirtd):
    write_policy("<rule lbr='allow'/>")
    assert examine() == {}
    assert examine(**NOBODY)["shim"]["fix"] == "sudo pebsprobe doctor"


def test_doctor_names_each_fault(libvirtd, replace_worker):
    libvirtd.restart(preload="")
    replace_worker(None)
    POLICY.write_text("<policy version='1'>\n<rules/></policy>")

    faults = examine()
    assert {name: check["result"] for name, check in faults.items()} == dict.fromkeys(
        ["worker", "shim", "policy", "bus"], "failed"
    )
    assert f"{POLICY}:2" in faults["policy"]["message"]
    assert (
        f"Run: systemctl daemon-reload && systemctl restart {DAEMON}"
        in pebsprobe("doctor", status=1).stdout
    )


def test_doctors_command_mends_a_missing_hook(pebsprobed, libvirtd):
    HOOK.unlink()
    mend = examine()["hook"]["fix"]
    run("sh", "-c", mend.removesuffix(f" && systemctl restart {DAEMON}"))
    assert list(examine()) == ["hook-seen"]
    libvirtd.restart()
    wait_until(lambda: examine() == {})


def test_doctor_without_libvirt():
    assert examine()["libvirt"]["fix"] == f"systemctl start {DAEMON}"


@pytest.fixture
def enable(write_file):
    """Enables a unit, which this machine need not have."""
    units = []

    def enable_unit(unit):
        write_file(f"/etc/systemd/system/{unit}", "[Install]\nWantedBy=pebsprobe-test.target\n")
        run("systemctl", "enable", unit)
        units.append(unit)

    yield enable_unit
    for unit in units:
        run("systemctl", "disable", unit)


@pytest.mark.parametrize(
    ("text", "turned_on"),
    [
        ("options kvm_intel full_pmu=1", "full_pmu"),
        ("options kvm-intel nested=1 adaptive-pebs=Y", "adaptive_pebs"),
        ("options kvm_intel guest_pt=1", "guest_pt"),
        ("options kvm_intel nested=1 \\\n  topdown=on", "topdown"),
        ("options kvm_intel full_pmu=1\noptions kvm_intel full_pmu=0", None),
        ("# options kvm_intel full_pmu=1", None),
        ("options kvm_intel not_full_pmu=1", None),
    ],
)
def test_doctor_finds_modules_that_are_set_up_but_not_loaded(write_file, text, turned_on):
    write_file("/etc/modprobe.d/zz-test.conf", text + "\n")
    check = examine().get("modules")
    assert bool(check) == bool(turned_on)
    if check:
        assert f"turns on {turned_on})" in check["message"] and check["fix"] == "pebsprobe setup"


def test_doctor_ignores_a_modprobe_file_that_etc_masks(write_file):
    write_file("/usr/lib/modprobe.d/zz-test.conf", "options kvm_intel full_pmu=1\n")
    assert "modules" in examine()
    write_file("/etc/modprobe.d/zz-test.conf")
    assert "modules" not in examine()


def test_doctor_judges_its_stored_output_again(write_file, replace_worker):
    write_file("/etc/modprobe.d/zz-test.conf", "options kvm_intel full_pmu=1\n")
    replace_worker(None)
    text = pebsprobe("doctor", status=1).stdout
    stored = pebsprobe_json("doctor", status=1)
    Path("/etc/modprobe.d/zz-test.conf").write_text("")
    Path("doctor.json").write_text(json.dumps(stored))

    assert pebsprobe("doctor", status=1).stdout != text
    assert pebsprobe("doctor", "--from", "doctor.json", status=1).stdout == text
    assert pebsprobe_json("doctor", "--from", "doctor.json", status=1) == stored

    del stored["capture"]["setup"]
    Path("doctor.json").write_text(json.dumps(stored))
    assert "doctor --json" in pebsprobe("doctor", "--from", "doctor.json", status=2).stderr


@pytest.mark.parametrize(
    ("release", "reinstall"),
    [
        ("ID=ubuntu\nID_LIKE=debian", "apt install --reinstall"),
        ('ID="rocky"\r\nID_LIKE="rhel centos fedora"', "dnf reinstall"),
        ("NAME=debian\nID=fedora", "dnf reinstall"),
        ("ID=sles\nID_LIKE='suse'", "zypper install --force"),
        ("ID=arch", "meson install"),
    ],
)
def test_doctor_prescribes_the_hosts_package_manager(replace_worker, release, reinstall):
    replace_worker(None)
    Path("os-release").write_text(release)
    run("mount", "--bind", "os-release", "/etc/os-release")
    try:
        faults = examine()
    finally:
        run("umount", "/etc/os-release")
    assert faults["worker"]["fix"].startswith(reinstall)


def test_doctor_starts_the_daemon_that_is_enabled(enable):
    enable("virtqemud.socket")
    assert examine()["libvirt"]["fix"] == "systemctl start virtqemud"


def test_doctor_finds_guests_that_a_shutdown_could_not_save(libvirtd, write_file, enable):
    enable("libvirt-guests.service")
    write_file("/etc/default/libvirt-guests", "#ON_SHUTDOWN=shutdown\nON_SHUTDOWN='suspend'\n")
    assert "shutdown" not in examine()

    # This machine may have no KVM, without which libvirt defines no such domain.
    libvirtd.stop()
    xml = translate(domain(name="web")).stdout
    write_file(
        "/etc/libvirt/qemu/web.xml",
        xml.replace("</devices>", "<emulator>/usr/bin/qemu-system-x86_64</emulator></devices>"),
    )
    libvirtd.restart()
    check = examine()["shutdown"]
    assert check["result"] == "failed" and "(web)" in check["message"]
    run("sh", "-c", check["fix"])
    assert "shutdown" not in examine()
