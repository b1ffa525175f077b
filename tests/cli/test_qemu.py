# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobe qemu and selftest, as far as they go without the lab."""

import json
import re
import shlex

import pytest
from support import ICE_LAKE, NOBODY, PREFIX, SKYLAKE, pebsprobe, pebsprobe_json, policy_option, run

QEMU = "qemu-system-x86_64"
GRANT = "migratable=off -overcommit mem-lock=on"


def plan(line, host=ICE_LAKE, **options):
    result = pebsprobe("qemu", "--print", "--from", host, "--", *shlex.split(line), **options)
    # Whether the LBR is hidden is the policy's matter, and tested with it.
    result.stdout = result.stdout.replace(",lbr-fmt=0", "")
    return result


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
            f"{QEMU} -machine q35,accel=kvm:tcg -cpu host,pebs,migratable=off,-vmx",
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
        ("kvm -cpu host,-pebs,pebs=on", "kvm -cpu host,migratable=on,ds=off,dtes64=off"),
        ("kvm -cpu host,pebs=on,pebs=off", "kvm -cpu host,migratable=on,ds=off,dtes64=off"),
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
    denial = policy_option("<rule domain='a,b' pebs='deny'/>")
    words = ["kvm", "-name", "guest=a,,b,debug-threads=on", "-cpu", "host,pebs=on"]
    refusal = pebsprobe("qemu", "--print", "--from", ICE_LAKE, *denial, "--", *words, status=1)
    assert "[policy-denies]" in refusal.stderr
    decision = pebsprobe(
        "qemu", "--print", "--json", "--from", ICE_LAKE, "--", "kvm", "-cpu", "host,pebs"
    ).stdout
    assert '"granted"' in decision and '"mem-lock=on"' in decision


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
    for static in PREFIX.glob("lib/*/pebsprobe/pebsprobe-selftest"):
        assert "NEEDED" not in run("objdump", "-p", static).stdout


def test_a_frequency_of_0_is_not_a_fixed_one():
    assert GRANT in plan("kvm -cpu host,pebs=on,tsc-frequency=0").stdout


@pytest.mark.parametrize("setting", ["mem-lock=on-fault", "mem-lock=no", "nomem-lock"])
def test_another_kind_of_lock_is_refused_by_its_name(setting):
    told = plan(f"kvm -cpu host,pebs -overcommit cpu-pm=on,{setting}", status=1).stderr
    assert "[lock-missing]" in told and f"(it has -overcommit {setting})" in told


def test_the_short_way_to_turn_the_irqchip_off():
    assert (
        "nokernel-irqchip"
        in plan("kvm -cpu host,pebs -accel kvm,nokernel-irqchip", status=1).stderr
    )


@pytest.mark.parametrize(
    ("device", "refused"),
    [
        ("virtio-rng-pci,id=virtio-mem0", False),
        ("pc-dimm,memdev=was-virtio-mem", False),
        ('{"driver": "virtio-rng-pci", "id": "virtio-mem"}', False),
        ("id=a,driver=virtio-mem-pci", True),
        ('{"driver": "virtio-mem-pci"}', True),
        ("virtio-mem", True),
    ],
)
def test_only_the_driver_makes_a_device_virtio_mem(device, refused):
    result = plan(f"kvm -cpu host,pebs -device '{device}' -set a.virtio-mem.b=c", status=refused)
    assert ("[guest-virtio-mem]" in result.stderr) == refused


@pytest.mark.parametrize(
    "flags",
    [
        "migratable=no,counters",
        "migratable=off,pebs=off",
        "migratable=off,pebs=optional,tsc-frequency=2G",
        "migratable=on,pebs",
        "migratable,pebs",
    ],
)
def test_the_users_migratable_is_never_turned_round(flags):
    result = plan(f"kvm -cpu host,{flags}", status=1)
    assert "[guest-migratable-chosen]" in result.stderr
    plan(f"kvm -cpu host,{flags.partition(',')[2]}")


def test_the_users_migratable_stands_where_it_can():
    assert plan("kvm -cpu host,lbr=on,migratable=no", status=1).stdout == ""
    assert "migratable=on" in plan("kvm -cpu host,migratable=on,pebs=optional").stdout
    assert "migratable=off" in plan("kvm -cpu host,migratable=off,counters", host=SKYLAKE).stdout


@pytest.mark.parametrize("form", ["{}-x86_64-cpu,id=a", '{{"driver": "{}-x86_64-cpu"}}'])
def test_a_plugged_vcpu_must_be_of_the_hosts_type(form):
    def line(model):
        return f"kvm -cpu {model},pebs -smp 1,maxcpus=2 -device '{form.format(model)}'"

    assert "[guest-cpu-device]" in plan(line("Icelake-Server"), status=1).stderr
    assert GRANT in plan(line("host")).stdout


@pytest.mark.parametrize(
    "options",
    [
        "-smp 24",
        "-smp sockets=2,cores=32",
        "-smp sockets=2,dies=2,cores=4,threads=2",
        "-smp 48,cores=4",
        "-smp 2,maxcpus=40",
        "-smp 2,sockets=4,cores=8,maxcpus=32",
        "-smp 0x20",
        "-smp sockets=2,cores=4 -smp cores=16",
        "-machine smp.cpus=20",
        "-smp cores=8 -machine smp.sockets=3",
    ],
)
def test_vcpus_are_counted_as_qemu_counts_them(options):
    commands = ["qmp_capabilities", "query-hotpluggable-cpus", "quit"]
    script = "\n".join(json.dumps({"execute": command}) for command in commands)
    quiet = ["-nodefaults", "-display", "none", "-S", "-qmp", "stdio"]
    answers = run(QEMU, *options.split(), *quiet, input=script).stdout.splitlines()
    vcpus = len(json.loads(answers[2])["return"])

    words = [QEMU, "-cpu", "host,pebs", *options.split()]
    limited = ["prlimit", "--memlock=65536", "pebsprobe", "qemu", "--", *words]
    told = run(*limited, status=1, **NOBODY).stderr
    room = float(re.search(r"lock-exceeds-limit.*? and ([\d.]+) GiB for QEMU", told)[1])
    assert room == pytest.approx(2 + vcpus * 72 / 1024, abs=0.051)
