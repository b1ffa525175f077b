# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobe qemu and selftest, as far as they go without the lab."""

import shlex
from pathlib import Path

import pytest
from support import ICE_LAKE, NOBODY, SKYLAKE, pebsprobe, pebsprobe_json, run, write_policy

QEMU = "qemu-system-x86_64"
GRANT = "migratable=off -overcommit mem-lock=on"


def plan(line, host=ICE_LAKE, **options):
    return pebsprobe("qemu", "--print", "--from", host, "--", *shlex.split(line), **options)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            f"{QEMU} -enable-kvm -M q35 -cpu Icelake-Server,pmu=true,pebs=true -m 4G",
            f"{QEMU} -enable-kvm -M q35 -cpu host,pmu=true,{GRANT} -m 4G",
        ),
        (
            f"{QEMU} -accel kvm,kernel-irqchip=on --cpu max,+pebs",
            f"{QEMU} -accel kvm,kernel-irqchip=on --cpu max,pmu=on,{GRANT}",
        ),
        (
            f"{QEMU} -machine q35,accel=kvm:tcg -cpu host,pebs,migratable=on,-vmx",
            f"{QEMU} -machine q35,accel=kvm:tcg -cpu host,-vmx,pmu=on,{GRANT}",
        ),
        (
            "/usr/bin/kvm -overcommit cpu-pm=on -cpu host,pebs=on",
            "/usr/bin/kvm -overcommit mem-lock=on,cpu-pm=on -cpu host,pmu=on,migratable=off",
        ),
        (
            "kvm -overcommit ,cpu-pm=on -cpu host,pebs=on",
            "kvm -overcommit mem-lock=on,cpu-pm=on -cpu host,pmu=on,migratable=off",
        ),
        (
            "kvm -cpu host,pebs=yes -overcommit mem-lock=on",
            "kvm -cpu host,pmu=on,migratable=off -overcommit mem-lock=on",
        ),
        ("kvm -cpu host,migratable=off,-pebs,pebs=on", "kvm -cpu host,migratable=on"),
        ("kvm -cpu host,pebs=on,pebs=off", "kvm -cpu host,migratable=on"),
        ("kvm -cpu host,+pebs,pebs=off", f"kvm -cpu host,pmu=on,{GRANT}"),
        ("kvm -cpu Icelake-Server,pebs", f"kvm -cpu host,pmu=on,{GRANT}"),
        (f"{QEMU} -cpu host,pebs", f"{QEMU} -cpu host,pmu=on,{GRANT}"),
        (f"{QEMU} -M accel=kvm -cpu max,pebs", f"{QEMU} -M accel=kvm -cpu max,pmu=on,{GRANT}"),
    ],
)
def test_spellings(line, expected):
    assert plan(line).stdout == expected + "\n"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("-accel tcg -cpu max,pebs=on", "guest-not-kvm"),
        ("-enable-kvm -cpu Skylake-Server,pebs=on", "guest-cpu-model"),
        ("-enable-kvm -cpu host,pebs=on,model=85", "guest-cpu-model"),
        ("-enable-kvm -cpu host,pebs=on,family=15", "guest-cpu-model"),
        ("-enable-kvm -cpu host,pebs=on,vendor=AuthenticAMD", "guest-cpu-model"),
        ("-enable-kvm -cpu host,pebs=on -global host-x86_64-cpu.pmu=off", "guest-qemu-override"),
        ("-enable-kvm -cpu host,pebs=on,pmu=off", "guest-pmu-off"),
        ("-enable-kvm -cpu host,pebs=on,-ds,ds=on", "guest-feature-off"),
        ("-enable-kvm -cpu host,pebs=on,tsc_freq=2G", "guest-saveable"),
        ("-enable-kvm -cpu host,pebs=on -overcommit mem-lock=off", "lock-missing"),
        ("-enable-kvm -cpu host,pebs=on -m size=0.5T,slots=2", "lock-exceeds-host"),
        ("-enable-kvm -cpu host,pebs=on -device virtio-mem-pci,memdev=m", "guest-virtio-mem"),
        (
            "-enable-kvm -cpu host,pebs=on -M q35,confidential-guest-support=tdx",
            "guest-confidential",
        ),
        (
            "-enable-kvm -cpu host,pebs=optional -global host-x86_64-cpu.migratable=off",
            "guest-qemu-override",
        ),
    ],
)
def test_conflicts(options, reason):
    result = plan(f"{QEMU} {options}", status=1)
    assert result.stdout == "" and f"[{reason}]" in result.stderr


def test_degrading_and_the_policy():
    assert "pebs=optional" in plan("kvm -cpu host,pebs=on", host=SKYLAKE, status=1).stderr
    assert (
        plan("kvm -cpu host,pebs=optional", host=SKYLAKE).stdout
        == "kvm -cpu host,pmu=on,ds=off,dtes64=off\n"
    )
    write_policy("<rule domain='a,b' pebs='deny'/>")
    assert (
        "[policy-denies]"
        in plan("kvm -name guest=a,,b,debug-threads=on -cpu host,pebs=on", status=1).stderr
    )
    decision = pebsprobe(
        "qemu", "--print", "--json", "--from", ICE_LAKE, "--", "kvm", "-cpu", "host,pebs"
    ).stdout
    assert '"granted"' in decision and '"mem-lock=on"' in decision


def test_a_line_without_pebs_passes_untouched():
    words = ["printf", "<%s>", "-cpu", "host,migratable=off", "-append", "it's $pebs=on", ""]
    write_policy("<broken/>")
    assert pebsprobe("qemu", "--", *words).stdout == run(*words).stdout
    assert shlex.split(plan(shlex.join(words)).stdout) == words


def test_real_qemu_runs_the_degraded_line_and_no_dry_run_counts():
    write_policy(capture=ICE_LAKE)
    options = ["-nodefaults", "-display", "none", "-S", "-monitor", "stdio"]
    result = pebsprobe(
        "qemu", "--", QEMU, "-cpu", "qemu64,pebs=optional", *options, input="info status\nquit\n"
    )
    assert "paused" in result.stdout and "[guest-not-kvm]" in result.stderr
    assert (
        "PEBS refused"
        in pebsprobe("qemu", "--", QEMU, "-cpu", "host,pebs=on", *options, status=1).stderr
    )


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--", "kvm", "-cpu", "host,pebs=maybe"],
        ["--", "kvm", "-cpu", "pebs=on"],
        ["--", "no-such-qemu"],
        ["--from", ICE_LAKE, "--", "kvm", "-cpu", "host,pebs=on"],
    ],
)
def test_bad_usage(arguments):
    assert pebsprobe("qemu", *arguments, status=2).stderr.count("\n") == 1


def test_selftest_explains_whatever_it_finds_here():
    report = pebsprobe_json("selftest", status=None, **NOBODY)
    for test in report["tests"].values():
        assert (test["state"] == "yes") == (test["layer"] is None) == (test["reasons"] == [])
    status = {"yes": 0, "no": 1, "unknown": 3}[report["capabilities"]["pebs"]["state"]]
    assert report["perf_record"] in pebsprobe("selftest", status=status, **NOBODY).stdout
    for static in Path("/usr/lib").glob("*/pebsprobe/pebsprobe-selftest"):
        assert "NEEDED" not in run("objdump", "-p", static).stdout


def test_a_frequency_of_0_is_not_a_fixed_one():
    assert GRANT in plan("kvm -cpu host,pebs=on,tsc-frequency=0").stdout
