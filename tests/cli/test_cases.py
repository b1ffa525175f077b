# SPDX-License-Identifier: LGPL-2.1-or-later
"""What QEMU would really do with a guest, and the descriptions of a CPU that people have."""

import csv
import re
import shlex

import pytest
from support import (
    DATA,
    ICE_LAKE,
    ROOT,
    SKYLAKE,
    domain,
    pebsprobe,
    policy_option,
    translate,
    with_facts,
)

CASES = ROOT / "tests/cases"
SAPPHIRE_RAPIDS = DATA / "captures/emulated-sapphire-rapids-6.12.json"
EL9 = "5.14.0-503.16.1.el9_5.x86_64"
WAYS = {
    "qemu": lambda file: ["qemu", "--print", "--from", ICE_LAKE, "--", *file.read_text().split()],
    "qemu-spr": lambda file: [
        *("qemu", "--print", "--from", SAPPHIRE_RAPIDS, "--"),
        *file.read_text().split(),
    ],
    "translate": lambda file: ["translate", "--from", ICE_LAKE, file],
    "dump": lambda file: ["host", "--from", file, "--kernel", "6.12.30"],
    "dump-el9": lambda file: ["check", "pebs", "--from", file, "--kernel", EL9],
}
ROWS = list(csv.DictReader((CASES / "expected.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_case(row):
    result = pebsprobe(*WAYS[row["way"]](CASES / row["file"]), status=None)
    assert result.returncode == int(row["exit"]), row["right result"]
    assert re.search(row["pattern"], result.stderr + result.stdout, re.S), row["right result"]


@pytest.mark.parametrize(
    ("line", "status", "expected"),
    [
        ("kvm -cpu host,pebs,level=0x7", 1, "level=0x7"),
        ("kvm -cpu host,pebs,level=10", 0, "granted"),
        ("kvm -cpu host,pebs -accel kvm,kernel_irqchip=off", 1, "kernel-irqchip=off"),
        ("kvm -cpu host,pebs -M kernel-irqchip=split", 0, "granted"),
        ("kvm -cpu host,pebs,lbr-fmt=5", 1, "[kvm-lbr-leak]"),
        ("kvm -cpu host,pebs,lbr-fmt=0", 0, "granted"),
        ("kvm -cpu host,pebs -global driver=x86_64-cpu,property=ds,value=off", 1, "property=ds"),
        ("kvm -cpu host,pebs -global host-x86_64-cpu.l3-cache=off", 0, "granted"),
        (
            "kvm -cpu host,pebs -m 8G -M memory-backend=r "
            """-object '{"qom-type":"memory-backend-ram","id":"r","size":8589934592}'""",
            0,
            "8.4 GiB",
        ),
        (
            "kvm -cpu host,pebs -m 1G -object memory-backend-file,size=1T,mem-path=/dev/dax1.0",
            0,
            "1.4 GiB",
        ),
        ("kvm -cpu host,pebs -readconfig a -m 1G", 0, "1.4 GiB"),
        ("nice -n 5 taskset -c 1 /usr/libexec/qemu-kvm -cpu max,pebs", 0, "granted"),
        ("sh -c 'kvm -cpu host,+lbr'", 2, "separate words"),
        ("sh -c 'kvm -cpu host,pebs=on'", 2, "separate words"),
    ],
)
def test_command_lines(line, status, expected):
    arguments = ["qemu", "--print", "--from", ICE_LAKE, "--", *shlex.split(line)]
    assert expected in pebsprobe(*arguments, status=status).stderr


def with_arguments(line, policy="require"):
    words = "".join(f"<arg value='{word}'/>" for word in line.split())
    namespace = "http://libvirt.org/schemas/domain/qemu/1.0"
    return domain(policy, extra=f"<commandline xmlns='{namespace}'>{words}</commandline>")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-cpu host,migratable=on", "-cpu host,migratable=on has migratable on"),
        ("-cpu Icelake-Server", "-cpu Icelake-Server is not -cpu host"),
        ("-cpu host,migratable=off,-pdcm", "[guest-feature-off]"),
        ("-overcommit mem-lock=off", "it has -overcommit mem-lock=off"),
        ("-machine kernel-irqchip=off", "[guest-pmu-argument]"),
        ("-object memory-backend-ram,size=1T", "[lock-exceeds-host]"),
    ],
)
def test_arguments_in_xml_are_judged_as_on_a_command_line(line, expected):
    assert expected in translate(with_arguments(line), status=1).stderr


@pytest.mark.parametrize("prefix", ["", "-serial -append "])
def test_an_argument_cannot_unmask_a_guest_that_is_not_to_have_pebs(prefix):
    denial = policy_option("<rule pebs='deny'/>")
    for policy in ("optional", "disable"):
        xml = with_arguments(f"{prefix}-cpu host,migratable=off", policy)
        assert "[guest-qemu-override]" in translate(xml, *denial, status=1).stderr


def test_optional_is_advised_only_where_it_would_help():
    assert "policy='optional'" in translate(domain(), host=SKYLAKE, status=1).stderr
    repeated = domain(extra="<features><pmu/><pmu/></features>")
    assert "policy='optional'" not in translate(repeated, status=1).stderr
    strict = policy_option("<rule lowest-tier='pebs'/>")
    assert "policy='optional'" not in translate(domain(), *strict, host=SKYLAKE, status=1).stderr


def test_lscpu_is_read_like_cpuinfo():
    lscpu = """Architecture:  x86_64
Vendor ID:           GenuineIntel
  Model name:        Example Xeon
    CPU family:      6
    Model:           85
    Stepping:        7
    Flags:           fpu dts dtes64 vmx pdcm
"""
    assert (
        "[skylake-class]" in pebsprobe("check", "pebs", "--from", "-", input=lscpu, status=1).stdout
    )


@pytest.mark.parametrize("release", ["6.4.0-150600.23.7-default", "5.15.0-205.el8uek.x86_64"])
def test_a_vendors_number_is_no_reason_for_a_no(release):
    arguments = ["check", "pebs", "--from", CASES / "g1-el9.txt", "--kernel", release]
    assert "[kernel-from-vendor]" in pebsprobe(*arguments, status=3).stdout


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (with_arguments("-cpu host,kvm=off"), "host,kvm=off,migratable=off"),
        (with_arguments("-overcommit cpu-pm=on"), "mem-lock=on,cpu-pm=on"),
        (domain(cpu="<cpu>\n    <model>Icelake-Server-v4</model>"), "policy='disable' name='hle'"),
        (domain().replace("'none'/></dev", "'virtio' freePageReporting='on'/></dev"), "ing='off'"),
    ],
    ids=range(4),
)
def test_what_is_only_lacking_is_added_and_taken_back(xml, expected):
    stored = translate(xml).stdout
    assert expected in stored and translate(stored).stdout == stored
    assert pebsprobe("translate", "--reverse", input=stored).stdout == xml


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-cpu Icelake-Server-noTSX,pebs", "hle=off,rtm=off"),
        ("-cpu Icelake-Server-v2,pebs,rtm=on", "rtm=on,pmu=on,migratable=off,lbr-fmt=0,hle=off "),
        ("-cpu host,pebs -device virtio-balloon-pci,free-page-reporting=on", "reporting=off"),
        (
            """-cpu host,pebs -device '{"driver":"virtio-balloon","free-page-reporting":true}'""",
            '{"driver":"virtio-balloon"}',
        ),
    ],
)
def test_a_command_line_gets_the_same_additions(line, expected):
    arguments = ["qemu", "--print", "--from", ICE_LAKE, "--", "kvm", *shlex.split(line)]
    assert expected in pebsprobe(*arguments).stdout


def test_libvirt_takes_the_first_of_two_emulators_and_so_do_we():
    emulators = "<emulator>/usr/bin/kvm</emulator><emulator>/opt/other</emulator></devices>"
    xml = domain().replace("</devices>", emulators)
    for host, first in ((ICE_LAKE, "/usr/bin/kvm"), (with_facts({"qemu.pebs": "1"}), "-pebs")):
        stored = translate(xml, host=host).stdout
        assert f"{first}</emulator><emulator>/opt/other<" in stored
        assert pebsprobe("translate", "--reverse", input=stored).stdout == xml


def test_a_model_is_named_though_it_has_a_vendor():
    cpu = "<cpu><model>Penryn</model><vendor>GenuineIntel</vendor>"
    assert "(Penryn on Ice Lake-SP)" in translate(domain(cpu=cpu), status=1).stderr


def test_the_feature_pmu_is_left_to_libvirt_where_nothing_opts_in():
    xml = domain(False, cpu="<cpu mode='host-model'><feature name='pmu'/>")
    assert translate(xml).stdout == xml
