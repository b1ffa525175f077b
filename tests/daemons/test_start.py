# SPDX-License-Identifier: LGPL-2.1-or-later
"""The hook, in a real libvirtd with real QEMU. Without KVM, the guests are degraded TCG ones."""

import re
import shlex
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from services import journal
from support import (
    HOOK,
    ICE_LAKE,
    NAMESPACE,
    POLICY,
    SANITIZED,
    WORKER,
    domain,
    pebs_policy,
    record_of,
    run,
    tcg_domain,
    translate,
    virsh,
    wait_until,
    write_policy,
)


def define(xml):
    Path("guest.xml").write_text(xml)
    virsh("define", "guest.xml")


def qemu_pid(name="guest"):
    return int(Path(f"/run/libvirt/qemu/{name}.pid").read_text())


def call_hook(operation, xml, **options):
    return run(HOOK, "guest", operation, "begin", "-", input=xml, **options)


def test_define_then_start_50_times(libvirtd):
    Path("guest.xml").write_text(tcg_domain())
    for _ in range(50):
        assert virsh("define guest.xml; start guest").stderr == ""
        virsh("destroy guest; undefine guest")


def test_create_starts_a_degraded_guest(libvirtd):
    Path("guest.xml").write_text(tcg_domain(name="transient"))
    virsh("create", "guest.xml")
    assert record_of(virsh("dumpxml", "transient").stdout).get("tier") == "none"
    entries = journal(PEBSPROBE_DOMAIN="transient")
    assert [entry["PEBSPROBE_OPERATION"] for entry in entries] == ["define", "prepare"]


def test_virt_install(libvirtd):
    command = shlex.split(
        "virt-install --name guest --memory 64 --virt-type qemu --cpu qemu64,+pebs --import "
        "--disk none --network none --graphics none --osinfo generic --noautoconsole"
    )
    assert "[guest-not-kvm]" in run(*command, status=1).stderr
    write_policy("<rule unmet='degrade'/>")
    run(*command)
    assert virsh("domstate", "guest").stdout.strip() == "running"
    assert pebs_policy(virsh("dumpxml", "--inactive", "guest").stdout) == "force"


def test_autostart_is_checked(libvirtd):
    write_policy("<rule unmet='degrade'/>")
    for policy in ("optional", "require"):
        define(tcg_domain(policy, name=f"auto-{policy}"))
        virsh("autostart", f"auto-{policy}")
    POLICY.unlink()

    libvirtd.stop()
    Path("/run/libvirt/qemu/autostarted").unlink()
    libvirtd.start()
    wait_until(lambda: journal(PEBSPROBE_DOMAIN="auto-require", PEBSPROBE_OUTCOME="refused"))
    wait_until(
        lambda: virsh("list", "--name", "--state-running").stdout.split() == ["auto-optional"]
    )


def test_a_start_is_refused_when_the_host_lacks_what_was_granted(libvirtd):
    write_policy(capture=ICE_LAKE)
    granted = translate(domain(cpu="<cpu mode='maximum'>")).stdout
    assert "PEBS refused for 'guest'" in call_hook("prepare", granted, status=1).stderr

    # The same definition, as if copied from the capable host, in the one type that QEMU has here.
    libvirtd.restart(preload="")
    define(granted.replace("type='kvm'", "type='qemu'"))
    errors = virsh("start", "guest", status=1).stderr
    assert "[guest-not-kvm]" in errors and "policy='optional'" in errors
    assert "not-this-host" not in errors


def test_a_forged_record_gains_nothing_at_start(libvirtd):
    define(tcg_domain())
    forged = "<record version='1' request='require' tier='pebs' source='live'/>"
    virsh("metadata", "guest", NAMESPACE, "--key", "other", "--set", forged)
    assert "PEBS refused" in virsh("start", "guest", status=1).stderr


def test_without_the_shim_the_system_fails_closed(libvirtd):
    libvirtd.restart(preload="")
    define(tcg_domain())
    assert "unknown CPU feature: pebs" in virsh("start", "guest", status=1).stderr


@pytest.mark.parametrize(
    "script", [None, "kill -SEGV $$", "echo '<domain>rubbish'", "exit 1", "exec sleep 600"]
)
def test_with_a_broken_worker_the_system_fails_closed(libvirtd, replace_worker, script):
    granted = translate(domain()).stdout
    degraded = translate(tcg_domain()).stdout
    replace_worker(script)

    define(tcg_domain())
    assert "unknown CPU feature: pebs" in virsh("start", "guest", status=1).stderr
    assert "cannot be checked" in call_hook("prepare", granted, status=1).stderr
    call_hook("prepare", degraded)


def test_guests_survive_a_restart_whatever_is_broken(libvirtd, replace_worker):
    names = ["guest", "plain"]
    define(tcg_domain())
    define(tcg_domain(False, name="plain"))
    virsh("start guest; start plain")
    pids = [qemu_pid(name) for name in names]

    for damage in (lambda: POLICY.write_text("<policy"), lambda: replace_worker(None)):
        damage()
        libvirtd.restart()
        for name, pid in zip(names, pids, strict=True):
            # This waits for the reconnect to finish.
            assert "running" in virsh("qemu-monitor-command", name, "query-status").stdout
            assert qemu_pid(name) == pid


def test_a_domain_that_did_not_opt_in_is_left_alone(libvirtd, replace_worker):
    POLICY.write_text("<policy")
    define(
        tcg_domain(
            False, name="pebs-by-name", extra=f"<description>xmlns='{NAMESPACE}'</description>"
        )
    )
    assert record_of(virsh("dumpxml", "pebs-by-name").stdout) is None

    ran = Path("worker-ran").resolve()
    replace_worker(f"touch {ran}")
    define(tcg_domain(False))
    virsh("start guest; start pebs-by-name")
    assert sorted(virsh("list", "--name").stdout.split()) == ["guest", "pebs-by-name"]
    assert not ran.exists()

    define(tcg_domain(name="opted-in"))
    assert ran.exists()


def test_an_optional_guest_starts_with_the_policy_broken(libvirtd):
    define(tcg_domain(name="unruled"))
    POLICY.write_text("<policy")
    virsh("start", "unruled")
    assert journal(PEBSPROBE_DOMAIN="unruled", PEBSPROBE_REASON="policy-invalid")


def test_a_saved_guest_is_never_stranded(libvirtd):
    write_policy("<rule unmet='degrade'/>")
    define(tcg_domain("require"))
    virsh("start guest; managedsave guest")
    POLICY.unlink()
    virsh("start", "guest")
    virsh("destroy", "guest")
    virsh("start", "guest", status=1)


def test_only_a_live_move_is_refused_as_one():
    granted = translate(domain()).stdout
    call_hook("migrate", granted)
    assert "[live-migration]" in call_hook("prepare", granted, status=1).stderr

    # An offline move stores the definition, and is followed by a boot.
    call_hook("migrate", granted)
    definition = Path("/etc/libvirt/qemu/guest.xml")
    definition.parent.mkdir(exist_ok=True)
    definition.write_text(granted)
    errors = call_hook("prepare", granted, status=1).stderr
    definition.unlink()
    assert "[live-migration]" not in errors


@pytest.mark.parametrize(
    "operation", ["start", "started", "stopped", "release", "reconnect", "attach", "novel"]
)
def test_other_operations_always_pass(operation):
    assert call_hook(operation, translate(domain()).stdout).stdout == ""


@pytest.mark.skipif(SANITIZED, reason="an ASan hook refuses to run behind other preloads")
def test_the_shim_keeps_only_itself_from_qemu(libvirtd):
    libvirtd.restart(preload=f"libutil.so.1 {libvirtd.shim}:librt.so.1")
    define(tcg_domain())
    virsh("start", "guest")
    assert (
        "\0LD_PRELOAD=libutil.so.1:librt.so.1\0" in Path(f"/proc/{qemu_pid()}/environ").read_text()
    )


def test_the_hook_and_the_shim_need_only_libc(libvirtd):
    for program in (HOOK, libvirtd.shim):
        needed = re.findall(r"NEEDED +(\w+)", run("objdump", "-p", program).stdout)
        assert set(needed) - {"libasan", "libubsan"} == {"libc"}


def test_the_worker_is_confined_before_it_reads_the_xml():
    with open(ICE_LAKE) as inherited:
        worker = subprocess.Popen(
            [WORKER, "-", "define"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[inherited.fileno()],
        )
    process = Path(f"/proc/{worker.pid}")
    wait_until(lambda: "NoNewPrivs:\t1" in (process / "status").read_text())
    status = (process / "status").read_text()
    assert "Uid:\t65534\t65534\t65534" in status and "CapPrm:\t0000000000000000" in status
    assert ICE_LAKE not in [fd.resolve() for fd in (process / "fd").iterdir()]

    output, _ = worker.communicate(tcg_domain().encode())
    assert ET.fromstring(output).tag == "domain"


def test_foreign_metadata_is_no_reason_to_refuse(libvirtd, replace_worker):
    foreign = f"<a:note xmlns:a='urn:a' xmlns:b='{NAMESPACE}' migratable='no'><b:c/></a:note>"
    define(tcg_domain(False, extra=f"<metadata>{foreign}</metadata>"))
    replace_worker(None)
    virsh("start", "guest")


def test_a_failed_restore_does_not_excuse_the_next_boot(libvirtd):
    write_policy("<rule unmet='degrade'/>")
    define(tcg_domain("require"))
    virsh("start guest; save guest saved; start guest")
    assert "already active" in virsh("restore", Path("saved").resolve(), status=1).stderr
    virsh("destroy", "guest")
    POLICY.unlink()
    virsh("start", "guest", status=1)


def test_a_revert_is_a_restore_and_does_not_excuse_a_boot(libvirtd):
    run("qemu-img", "create", "-q", "-f", "qcow2", "/run/disk.qcow2", "1M")
    disk = "<disk><driver type='qcow2'/><source file='/run/disk.qcow2'/><target dev='vda'/></disk>"
    write_policy("<rule unmet='degrade'/>")
    define(tcg_domain("require").replace("</devices>", f"{disk}</devices>"))
    virsh("snapshot-create-as guest cold; start guest; snapshot-create-as guest warm")
    virsh("snapshot-revert", "guest", "warm")
    virsh("destroy", "guest")

    POLICY.unlink()
    virsh("start", "guest", status=1)
    virsh("snapshot-revert", "guest", "cold", "--running", status=1)
    virsh("snapshot-revert", "guest", "warm")
    assert virsh("domstate", "guest").stdout == "running\n"
