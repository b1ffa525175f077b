# SPDX-License-Identifier: LGPL-2.1-or-later
"""domains and doctor."""

import shutil
from pathlib import Path

import libvirt
import pytest
from support import (
    DAEMON,
    HOOK,
    ICE_LAKE,
    NOBODY,
    POLICY,
    SKYLAKE,
    TEST_DRIVER,
    domain,
    gets_pebs,
    pebsprobe,
    pebsprobe_json,
    run,
    translate,
    wait_until,
    write_policy,
)


def survey(*arguments, host=ICE_LAKE, **options):
    report = pebsprobe_json("domains", "-c", TEST_DRIVER, "--from", host, *arguments, **options)
    return {row["name"]: row for row in report["domains"]}


def ids(reasons):
    return [reason["id"] for reason in reasons]


@pytest.fixture
def unshimmed(libvirtd):
    if DAEMON == "virtqemud":
        pytest.skip("virtqemud has no test driver")
    libvirtd.restart(preload="")
    connection = libvirt.open(TEST_DRIVER)
    yield connection
    connection.close()


def test_domains_tells_what_was_granted_and_what_lies_ahead(unshimmed):
    unshimmed.defineXML(translate(domain(name="granted")).stdout)
    unshimmed.defineXML(translate(domain("optional", name="degraded"), host=SKYLAKE).stdout)
    unshimmed.defineXML(domain(name="missed"))
    unshimmed.defineXML(
        domain(False, name="sneaky", cpu="<cpu mode='host-passthrough' migratable='off'>")
    )
    unshimmed.defineXML(domain(False, name="format0", cpu="<cpu mode='host-passthrough'>"))

    rows = survey()
    assert {
        name: (row["request"], row["tier"], row["next_start"], ids(row["trouble"]))
        for name, row in rows.items()
    } == {
        "granted": ("require", "pebs", "allowed", []),
        "degraded": ("optional", "counters", "allowed", []),
        "missed": ("require", None, "refused", ["untranslated"]),
        "sneaky": (None, None, "unguarded", ["pebs-unguarded"]),
        "format0": (None, None, "unguarded", ["guest-format-0"]),
        "test": (None, None, "unguarded", []),
    }
    assert ids(rows["degraded"]["reasons"]) == ["skylake-class"]

    rows = survey(host=SKYLAKE)
    assert (rows["granted"]["next_start"], ids(rows["granted"]["start_reasons"])) == (
        "refused",
        ["skylake-class"],
    )
    assert rows["sneaky"]["trouble"] == rows["format0"]["trouble"] == []
    text = pebsprobe("domains", "-c", TEST_DRIVER, "--from", SKYLAKE).stdout
    assert "granted will be refused at its next start" in text and "--fix" in text


def test_a_running_guest_is_judged_by_what_it_runs_with(unshimmed):
    guest = unshimmed.defineXML(domain(False, cpu="<cpu mode='host-passthrough' migratable='off'>"))
    guest.create()
    unshimmed.defineXML(domain(False, extra=f"<uuid>{guest.UUIDString()}</uuid>"))
    assert ids(survey()["guest"]["trouble"]) == ["pebs-unguarded"]


def test_fix_redefines_only_the_missed_and_keeps_their_secrets(unshimmed):
    graphics = "<graphics type='vnc' passwd='hunter2'/></devices>"
    missed = unshimmed.defineXML(domain(name="missed").replace("</devices>", graphics))
    stubborn = unshimmed.defineXML(
        domain(name="stubborn", extra="<features><pmu state='off'/></features>")
    )
    before = stubborn.XMLDesc()

    rows = survey("--fix", status=1)
    assert [name for name, row in rows.items() if row["fixed"]] == ["missed"]
    xml = missed.XMLDesc(libvirt.VIR_DOMAIN_XML_SECURE)
    assert gets_pebs(xml) and "hunter2" in xml and rows["missed"]["trouble"] == []
    assert "guest-pmu-off" in rows["stubborn"]["error"] and stubborn.XMLDesc() == before


def test_one_domain_in_full(unshimmed):
    unshimmed.defineXML(translate(domain(name="web")).stdout).create()
    unshimmed.defineXML(translate(domain(name="idle")).stdout)
    [row] = survey("web").values()
    assert (row["saveable"], row["movable"], row["suppressed_now"]) == (False, False, {})
    assert list(survey(row["uuid"])) == ["web"]
    assert survey("test")["test"]["movable"] and survey("test")["test"]["locked_bytes"] == 0

    command = ["domains", "-c", TEST_DRIVER, "--from", ICE_LAKE]
    text = pebsprobe(*command, "web").stdout
    assert "pebs (require): granted" in text and "explain invtsc" in text
    assert pebsprobe_json(*command)["locked_bytes"] == row["locked_bytes"] > 0
    assert "The running guests lock " in pebsprobe(*command).stdout
    assert "no domain is named 'wbe'" in pebsprobe(*command, "wbe", status=2).stderr


def test_a_name_stays_text(unshimmed):
    unshimmed.defineXML(domain(name='a"\u009b2J'))
    assert 'a"\u009b2J' in survey()
    assert "\u009b" not in pebsprobe("domains", "-c", TEST_DRIVER).stdout


def test_domains_without_libvirt_is_one_line():
    assert pebsprobe("domains", status=2).stderr.startswith("pebsprobe: cannot connect to qemu:///")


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
def write_file():
    """Writes into the sandbox's own /etc and /usr, and takes it away again."""
    made = []

    def write(name, text=""):
        path = Path(name)
        made.append(next((p for p in [*reversed(path.parents), path] if not p.exists()), None))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    yield write
    for path in filter(None, reversed(made)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize(
    ("line", "is_fault"),
    [
        ("options kvm_intel full_pmu=1", True),
        ("options kvm-intel nested=1 adaptive_pebs=Y", True),
        ("options kvm_intel full_pmu=1\noptions kvm_intel full_pmu=0", False),
        ("# options kvm_intel full_pmu=1", False),
        ("options kvm_intel not_full_pmu=1", False),
    ],
)
def test_doctor_finds_modules_that_are_set_up_but_not_loaded(write_file, line, is_fault):
    write_file("/etc/modprobe.d/zz-test.conf", line + "\n")
    check = examine().get("modules")
    assert bool(check) == is_fault
    assert not check or ("zz-test.conf" in check["message"] and "dkms autoinstall" in check["fix"])


@pytest.mark.parametrize(
    ("release", "reinstall", "modules"),
    [
        ("ID=ubuntu\nID_LIKE=debian", "apt install --reinstall", "linux-source-"),
        ('ID="rocky"\r\nID_LIKE="rhel centos fedora"', "dnf reinstall", " kernel-devel-"),
        ("NAME=debian\nID=fedora", "dnf reinstall", "dnf install pebsprobe-kvm-dkms"),
        ("ID=sles\nID_LIKE='suse'", "zypper install --force", "/usr/src/linux-source-"),
        ("ID=arch", "meson install", "dkms autoinstall"),
    ],
)
def test_doctor_prescribes_the_hosts_package_manager(
    write_file, replace_worker, release, reinstall, modules
):
    write_file("/usr/src/pebsprobe-kvm-2/dkms.conf", "PACKAGE_NAME=pebsprobe-kvm\n")
    replace_worker(None)
    Path("os-release").write_text(release)
    run("mount", "--bind", "os-release", "/etc/os-release")
    try:
        faults = examine()
    finally:
        run("umount", "/etc/os-release")
    assert faults["worker"]["fix"].startswith(reinstall) and modules in faults["modules"]["fix"]


def test_doctor_starts_the_daemon_that_is_enabled(write_file):
    write_file("/etc/systemd/system/sockets.target.wants/virtqemud.socket")
    assert examine()["libvirt"]["fix"] == "systemctl start virtqemud"


def test_doctor_finds_the_package_without_its_modules(write_file):
    write_file("/usr/src/pebsprobe-kvm-2/dkms.conf", "PACKAGE_NAME=pebsprobe-kvm\n")
    assert "not built for this kernel" in examine()["modules"]["message"]


def test_doctor_finds_guests_that_a_shutdown_could_not_save(libvirtd, write_file):
    write_file("/etc/systemd/system/multi-user.target.wants/libvirt-guests.service")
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
