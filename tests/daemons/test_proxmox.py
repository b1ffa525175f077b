# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobe proxmox and its hookscript. A script stands in for qm."""

import json
import os
from pathlib import Path

import pytest
from huge_pages import GIB, on_a_full_host
from support import DATA, ICE_LAKE, SKYLAKE, pebsprobe, pebsprobe_json, run, with_facts

PRETTY = (DATA / "constructed-proxmox-showcmd.txt").read_text()
SHOWN = PRETTY.replace(" \\\n  -", " -").strip()
FLAGS = "+aes,enforce,hv_relaxed,hv_spinlocks=0x1fff,+kvm_pv_eoi,+kvm_pv_unhalt,+pni"
HOOKSCRIPT = "/usr/share/pebsprobe/proxmox/pebsprobe-hookscript"
# As users have it stored in their VMs' settings, so it must stay valid as it is.
STORED = (
    "-fw_cfg name=opt/org.pebsprobe/args,string=1:6:34574791e3a1bfd4:pebs=require "
    f"-cpu host,{FLAGS},pmu=on,migratable=off -overcommit mem-lock=on "
    "-set device.balloon0.free-page-reporting=off"
)


def proxmox(shown, *options, host=ICE_LAKE, **settings):
    return pebsprobe("proxmox", "--from", host, *options, input=shown, **settings)


def args(shown, *options, **settings):
    return proxmox(shown, *options, **settings).stdout.removeprefix("args: ").rstrip("\n")


def but_for_lbr(line):
    """Whether the LBR is hidden is the policy's matter, and tested with it."""
    return line.replace(",lbr-fmt=0", "")


def split_as_proxmox_does(line):
    script = 'print join "\\0", shellwords($ARGV[0])'
    return run("perl", "-MText::ParseWords", "-e", script, "--", line).stdout.split("\0")


@pytest.mark.parametrize(
    "shown",
    [
        SHOWN,
        PRETTY,
        PRETTY.replace("\n", "\r\n").encode("utf-8-sig"),
        PRETTY.encode("utf-16"),
        f"vIOMMU 'aw-bits' set to 39. It is the CPU's, too.\n{SHOWN}\n\n",
        f"/usr/bin/taskset --cpu-list --all-tasks 0-3 {SHOWN}",
    ],
    ids=["plain", "pretty", "windows", "utf-16", "remark", "affinity"],
)
def test_the_line_keeps_proxmoxs_flags(shown):
    result = proxmox(shown.encode() if isinstance(shown, str) else shown)
    assert but_for_lbr(result.stdout.decode()) == f"args: {STORED}\n"
    assert b"1.9 GiB of memory locked" in result.stderr
    assert b"the place of qemu64" in result.stderr


def test_the_users_own_args_are_kept_and_ours_are_not_repeated():
    own = ["-append", "a -b 'c' \\", "-overcommit", "cpu-pm=on"]
    shown = SHOWN + " -append 'a -b '\\''c'\\'' \\' -overcommit cpu-pm=on"
    line = args(shown.replace(" -", " \\\n  -"))
    assert split_as_proxmox_does(line)[:5] == [*own, "-fw_cfg"]
    assert " -overcommit mem-lock=on,cpu-pm=on " in line

    assert args(f"{SHOWN} {line}") == line
    assert args(f"{SHOWN} {line} -no-reboot") == line.replace("-fw_cfg", "-no-reboot -fw_cfg")


LOST_TICKS = "-global kvm-pit.lost_tick_policy=discard"
LINUX = SHOWN.replace("hpet=off,", "")


@pytest.mark.parametrize(
    ("own", "users"),
    [
        (SHOWN, "-snapshot"),
        (SHOWN, "-snapshot -no-reboot"),
        (SHOWN.replace("-m ", "-drive file=/a/base-9000-disk-0/vm-104-disk-0 -m "), "-snapshot"),
        # Windows, up to qemu-server 8.3.9
        (f"{SHOWN} {LOST_TICKS}", ""),
        (f"{SHOWN} {LOST_TICKS}", "-snapshot"),
        (f"{LINUX.replace('-nodefaults', '-no-hpet')} {LOST_TICKS}", ""),
        # The user's own, where Proxmox has its own earlier or has none
        (SHOWN.replace("-nodefaults", LOST_TICKS), LOST_TICKS),
        (LINUX, LOST_TICKS),
        (SHOWN, "-global ICH9-LPC.disable_s3=1"),
    ],
    ids=range(9),
)
def test_args_has_all_that_is_the_users_and_nothing_of_proxmoxs(own, users):
    line = args(f"{own} {users}")
    assert line.partition("-fw_cfg")[0].strip() == users
    assert args(f"{own} {line}") == line


@pytest.mark.parametrize(
    ("shown", "reason"),
    [
        (f"{SHOWN.replace('hpet=off', 'accel=tcg')} -snapshot", "template"),
        (f"{SHOWN.replace('-m ', '-drive file=/dev/a/base-104-disk-0 -m ')} -snapshot", "template"),
        (f"{SHOWN.replace('-m ', '-drive id=drive-scsi0,readonly=on -m ')} -snapshot", "template"),
        (f"{SHOWN} -loadstate /dev/state", "hibernated"),
        (f"{SHOWN} {LOST_TICKS} -loadstate /dev/state {STORED}", "hibernated"),
    ],
    ids=range(5),
)
def test_an_option_that_may_be_either_ones_is_refused(shown, reason):
    result = proxmox(shown, "--request", "pebs=optional", status=1)
    assert f"[proxmox-{reason}]" in result.stderr and result.stdout == ""


@pytest.mark.parametrize("model", ["qemu64", "kvm64", "Icelake-Server"])
@pytest.mark.parametrize("plugged", ["-device {}-x86_64-cpu,id=cpu2", ""])
def test_cpu_hotplug_takes_the_hosts_type(model, plugged):
    def shown(name):
        hotplug = SHOWN.replace("-smp '2,", f"{plugged.format(name)} -smp '1,")
        return hotplug.replace("qemu64,", f"{name},")

    told = proxmox(shown(model), status=1).stderr
    assert "[guest-cpu-device]" in told and "Fix: Set 'cpu: host'." in told
    assert f"-cpu {model}," in args(shown(model), "--request", "pebs=optional")
    assert "migratable=off" in args(shown("host"))


def test_requests_are_remembered():
    line = args(SHOWN, "--request", "pebs-mem=optional, counters")
    assert ":counters=require:pebs-mem=optional " in line
    assert args(f"{SHOWN} {line}") == line
    assert args(f"{SHOWN} {line}", "--request", "pebs") == args(SHOWN)

    degraded = pebsprobe_json(
        "proxmox", "--from", SKYLAKE, "--request", "pebs=optional", input=SHOWN
    )
    assert degraded["outcome"] == "degraded" and "mem-lock" not in degraded["args"]


@pytest.mark.parametrize(
    ("old", "new", "reason", "fix"),
    [
        ("qemu64", "Haswell", "guest-cpu-model", "Set 'cpu: host'."),
        ("hpet=off", "accel=tcg", "guest-not-kvm", "Set 'kvm: 1'"),
        ("size=512M", "size=4096G", "lock-exceeds-host", "Lower 'memory:'."),
        ("+pve0'", "+pve0' -cpu host,pmu=off", "guest-pmu-off", "Take pmu=off out of 'args:'."),
        ("+pve0'", "+pve0' -overcommit mem-lock=off", "lock-missing", "Take your own mem-lock"),
        ("+aes", "-invtsc", "guest-saveable", "Take what sets invtsc"),
    ],
)
def test_the_fix_is_a_setting_of_proxmox(old, new, reason, fix):
    shown = SHOWN.replace(old, new)
    result = proxmox(shown, status=1)
    assert f"[{reason}]" in result.stderr and f"Fix: {fix}" in result.stderr
    assert "<" not in result.stderr and result.stdout == ""
    [told] = json.loads(proxmox(shown, "--json", status=1).stdout)["reasons"]
    assert told["fix"].startswith(fix)


def test_our_qemu_is_not_promised():
    host = with_facts({"qemu.pebs": "1"})
    assert args(SHOWN, host=host) == args(SHOWN)
    result = proxmox(SHOWN, "--request", "pebs-migratable", host=host, status=1)
    assert "Proxmox runs its own QEMU" in result.stderr


@pytest.mark.parametrize(
    ("shown", "options", "message"),
    [
        ("kvm -cpu host", [], "not the output of 'qm showcmd"),
        ("cores: 2\ncpu: host\n", [], "not the output of 'qm showcmd"),
        (f"{SHOWN} -name $(touch ran)", [], "not one command"),
        (f"{SHOWN} 'open", [], "not one command"),
        (f"{SHOWN} -name /* -name $HOME", [], "not one command"),
        (f"{SHOWN} {STORED.replace('=1:', '=2:')}", [], "a newer pebsprobe's"),
        (f"{SHOWN} {STORED.split(' -set')[0]} -vga std", [], "options in args: are gone"),
        (f"{SHOWN} {STORED.replace(':6:', ':fffffffe:')}", [], "options in args: are gone"),
        (SHOWN, ["--request", "peps"], "'peps' is no capability"),
        (SHOWN, ["--request", "pebs=on"], "not 'on'"),
        (SHOWN, ["--request", "pebs,pebs=disable"], "named twice"),
        (SHOWN, ["--start"], "cannot be combined"),
    ],
    ids=range(12),
)
def test_bad_input(shown, options, message):
    assert message in proxmox(shown, *options, status=2).stderr
    assert not Path("ran").exists()


def hookscript(shown, line, phase="pre-start", source="", **options):
    settings = Path("/etc/pve", f"nodes/{source}" if source else "", "qemu-server/104.conf")
    settings.parent.mkdir(parents=True, exist_ok=True)
    text = f"args: {line}\ncores: 2\n\n[snapshot]\nargs: {STORED}\n"
    settings.write_text(text)
    Path("shown").write_text(f"{shown} {line}\n")
    Path("qm").write_text('#!/bin/sh\n[ "$*" = "showcmd 104" ] && cat shown\n')
    Path("qm").chmod(0o755)

    environment = os.environ | {"PATH": f".:{os.environ['PATH']}", "PVE_MIGRATED_FROM": source}
    result = run(HOOKSCRIPT, 104, phase, env=environment, **options)
    assert settings.read_text() == text
    return result.stderr


def test_the_hookscript_holds_a_start_against_the_live_host():
    refusal = hookscript(SHOWN, STORED, status=1)
    assert "PEBS refused for 'profiler'" in refusal and "not-this-host" not in refusal
    assert "settings-changed" not in refusal
    assert "[live-migration]" in hookscript(SHOWN, STORED, source="other", status=1)

    assert hookscript(SHOWN, STORED, "post-stop") == ""
    assert hookscript("not even a command", "-vga std") == ""
    assert hookscript("not even a command", "-vga std", source="other") == ""


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("+aes", "+aes,+pcid", True),
        ("qemu64", "kvm64", True),
        (",free-page-reporting=on", "", True),
        ("size=512M", "size=256M", False),
        ("cores=2", "cores=1", False),
    ],
)
def test_settings_that_change_under_the_line(old, new, matters):
    line = args(SHOWN, "--request", "pebs=disable")
    changed = SHOWN.replace(old, new)
    assert ("[proxmox-settings-changed]" in hookscript(changed, line, status=matters)) == matters
    hookscript(changed, args(f"{changed} {line}"))
    hookscript(f"{changed} -loadstate /dev/state", line)


def test_cpu_hotplug_that_is_turned_on_under_the_line():
    hotplug = SHOWN.replace("-smp '2,", "-device qemu64-x86_64-cpu,id=cpu2 -smp '1,")
    assert "[guest-cpu-device]" in hookscript(hotplug, STORED, status=1)


@pytest.fixture
def install_qemu():
    """Tells the real dpkg of a package with this version."""
    status = Path("/var/lib/dpkg/status")
    original = status.read_text()
    fields = "Status: install ok installed\nArchitecture: all\nMaintainer: -\nDescription: -"

    def install(version):
        status.write_text(f"{original}\nPackage: pve-qemu-kvm\n{fields}\nVersion: {version}\n")

    yield install
    status.write_text(original)


@pytest.mark.parametrize(
    ("version", "saves"),
    [
        ("7.2.10-1", True),
        ("8.2.2-1", True),
        ("9.1.2-12", True),
        ("9.2.0-6", True),
        ("9.2.0-7", False),
        ("9.2.0-10", False),
        ("10.0.2-3", True),
        ("10.0.2-4~rc1", True),
        ("10.0.2-4", False),
        ("10.1.0-1", False),
        ("11.0.0-2", False),
        (None, True),
    ],
)
def test_a_qemu_that_saves_in_spite_of_invtsc_gets_no_pebs(install_qemu, version, saves):
    if version:
        install_qemu(version)
    for told in (
        hookscript(SHOWN, STORED, status=1),
        pebsprobe("proxmox", input=SHOWN, status=1).stderr,
    ):
        assert ("[proxmox-qemu-saves]" in told) == saves
        assert (f"(pve-qemu-kvm {version or 'is not known to dpkg'})" in told) == saves
    assert "proxmox-qemu-saves" not in hookscript(SHOWN, args(SHOWN, "--request", "pebs=disable"))


@pytest.mark.parametrize(
    ("page", "ready", "reserved", "fits"),
    [
        ("2048kB", 2 * GIB, 0, True),
        # Proxmox would take the rest from the host's RAM.
        ("2048kB", GIB // 2, 0, False),
        ("2048kB", 2 * GIB, 2 * GIB, False),
        ("1048576kB", 2 * GIB, 0, False),
    ],
)
def test_memory_in_huge_pages_is_counted_once(page, ready, reserved, fits):
    shown = SHOWN.replace("-ram,", f"-file,mem-path=/run/hugepages/kvm/{page},")
    start = ["pebsprobe", "proxmox", "--start"]
    told = on_a_full_host(*start, input=f"{shown} {STORED}", ready=ready, reserved=reserved)
    assert ("[lock-exceeds-rest]" not in told) == fits


def test_the_line_carries_an_lbr_format():
    assert ",lbr-fmt=0" in args(SHOWN, "--request", "pebs,lbr=disable")
