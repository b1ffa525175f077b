# SPDX-License-Identifier: LGPL-2.1-or-later
"""What changes on a host that has our QEMU. The lab has the guests that really move."""

import re
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from support import (
    DATA,
    ICE_LAKE,
    SCHEMAS,
    SKYLAKE,
    asking,
    gets_pebs,
    passes_schema,
    pebsprobe,
    pebsprobe_json,
    record_of,
    run,
    translate,
    with_facts,
    write_policy,
)

OURS = "/usr/bin/qemu-system-x86_64-pebs"
INSTALLED = {"qemu.pebs": "1"}
SAPPHIRE_RAPIDS = DATA / "captures/emulated-sapphire-rapids-6.12.json"
PINNED = "<cpu mode='host-passthrough' migratable='off'>"
NAMED = "<cpu mode='custom'>\n    <model>Icelake-Server</model>"


def guest(requests="pebs=require", emulator=None, **options):
    xml = asking(requests, **options).replace("i686", "x86_64")
    return (
        xml.replace("<devices>", f"<devices><emulator>{emulator}</emulator>") if emulator else xml
    )


def decide(xml, host=ICE_LAKE):
    return pebsprobe_json(
        "translate", "--from", with_facts(INSTALLED, host), input=xml, status=None
    )


def reasons(xml, host=ICE_LAKE):
    return [reason["id"] for reason in decide(xml, host)["reasons"]]


@pytest.mark.parametrize("emulator", [None, "/usr/bin/qemu-system-x86_64", "/usr/bin/kvm"])
@pytest.mark.parametrize("cpu", [NAMED, "<cpu mode='host-model'>", "<cpu mode='host-passthrough'>"])
def test_the_cpu_is_kept_and_only_the_lock_is_paid(cpu, emulator):
    request = guest(cpu=cpu, emulator=emulator)
    decision = decide(request)
    stored = decision["xml"]
    assert decision["costs"] == ["432 MiB of memory locked"]
    assert [change["item"] for change in decision["changes"]] == [
        *("feature-pebs", "pmu", "locked", "lbr-format", "emulator", "pebs-property")
    ]
    assert f"<emulator>{OURS}<" in stored and "x86_64-cpu.pebs=on" in stored
    assert record_of(stored).get("version") == "2"
    assert passes_schema(stored, "/usr/share/libvirt/schemas/domain.rng")
    assert passes_schema(ET.tostring(record_of(stored)), SCHEMAS / "record.rng")
    assert decide(stored)["xml"] == stored
    assert pebsprobe("translate", "--reverse", input=stored).stdout == request
    assert translate(stored).stdout == translate(request).stdout


def test_an_older_model_is_kept_only_where_the_guest_would_work():
    assert reasons(guest(cpu=NAMED), SAPPHIRE_RAPIDS) == []
    assert reasons(guest(cpu=NAMED.replace("Icelake", "Skylake"))) == ["guest-cpu-model"]
    assert reasons(guest(cpu=NAMED.replace("Icelake-Server", "SapphireRapids"))) == [
        "guest-cpu-model"
    ]
    assert reasons(guest(), SKYLAKE) == ["skylake-class"]


def test_a_full_check_gets_the_features_that_come_with_pebs():
    stored = decide(guest(cpu=NAMED.replace("<cpu", "<cpu check='full'")))["xml"]
    features = [each.get("name") for each in ET.fromstring(stored).findall("cpu/feature")]
    assert features == ["ds", "dtes64", "pdcm"]


def test_the_stock_way_stays_where_the_user_or_the_policy_wants_it():
    own = decide(guest(emulator="/opt/qemu"))["xml"]
    assert gets_pebs(own) and "/opt/qemu" in own and OURS not in own
    assert gets_pebs(decide(guest("pebs=require pebs-migratable=disable"))["xml"])
    assert reasons(guest("pebs-migratable=require", "/opt/qemu")) == ["guest-emulator"]
    write_policy("<rule qemu='stock'/>")
    assert gets_pebs(decide(guest())["xml"])
    assert reasons(guest("pebs-migratable=require")) == ["guest-emulator"]


def decide_for_machine(version, machine, requests="pebs=optional", emulator=None):
    host = with_facts(INSTALLED | {"qemu.version": version})
    xml = guest(requests, emulator).replace("machine='pc'", f"machine='{machine}'")
    return pebsprobe_json("translate", "--from", host, input=xml, status=None)


def test_our_qemu_is_used_for_just_the_machine_types_that_a_real_one_lists():
    version = run("dpkg-query", "-W", "-f", "${source:Version}", "qemu-system-x86").stdout
    listing = run("qemu-system-x86_64", "-machine", "help").stdout
    listed = set(re.findall(r"(?m)^(pc\S*|q35|isapc|microvm) ", listing))
    others = {"pc-i440fx-1.3", "pc-i440fx-2.3", "pc-i440fx-10.0", "pc-q35-8.0", "pc-q35-11.1"}
    assert len(listed) > 30
    for machine in listed | others:
        assert (OURS in decide_for_machine(version, machine)["xml"]) == (machine in listed), machine


@pytest.mark.parametrize(
    ("version", "machine", "reason"),
    [
        ("1:7.2+dfsg-7", "pc-q35-10.0", "qemu-no-machine-type"),
        ("1:10.0.2+ds-2", "pc-q35-10.1", "qemu-no-machine-type"),
        ("1:10.0.2+ds-2", "pc-i440fx-2.3", "qemu-no-machine-type"),
        ("1:10.1.0+ds-1", "pc-q35-4.1", "qemu-no-machine-type"),
        ("1:10.0.2+ds-2", "pc-q35-rhel9.4.0", "qemu-machine-type-unknown"),
        ("1:10.0.2+ds-2", "pc-q35-9.2+pve1", "qemu-machine-type-unknown"),
        ("", "pc-q35-7.2", "qemu-machine-type-unknown"),
    ],
)
def test_the_stock_qemu_is_kept_where_ours_may_lack_the_machine_type(version, machine, reason):
    decision = decide_for_machine(version, machine)
    assert decision["outcome"] == "granted"
    assert gets_pebs(decision["xml"]) and OURS not in decision["xml"]
    assert reason in [warning["id"] for warning in decision["warnings"]]

    decision = decide_for_machine(version, machine, "pebs-migratable=require")
    assert (decision["outcome"], decision["reasons"][0]["id"]) == ("refused", reason)


def test_a_domain_that_names_our_qemu_is_refused_for_a_machine_type_that_it_lacks():
    decision = decide_for_machine("1:7.2+dfsg-7", "pc-q35-10.0", emulator=OURS)
    assert (decision["outcome"], decision["reasons"][0]["id"]) == (
        "refused",
        "qemu-no-machine-type",
    )
    assert decide_for_machine("1:10.0.2+ds-2", "pc-q35-10.0", emulator=OURS)["outcome"] == "granted"


def test_what_blocks_a_move_is_told():
    pinned = {"cpu": "<cpu mode='host-passthrough' migratable='off'>"}
    assert "no live migration" in decide(guest(**pinned))["costs"]
    assert reasons(guest("pebs-migratable=require", **pinned)) == ["guest-not-migratable"]
    assert reasons(guest(extra="<clock><timer name='tsc' frequency='1000'/></clock>")) == []


def test_without_the_package_translate_says_what_it_would_bring():
    host = with_facts({"qemu.pebs": "0"})
    assert "could be saved and moved" in translate(guest(), host=host).stderr
    assert "saved and moved" not in translate(guest(emulator="/opt/qemu"), host=host).stderr
    assert (
        "[qemu-no-pebs]" in translate(guest("pebs-migratable=require"), host=host, status=1).stderr
    )


@pytest.mark.parametrize(
    "argument", ["x86_64-cpu.pebs=on", "host-x86_64-cpu.pebs=true", "cpu.pebs-fmt=4"]
)
def test_the_property_is_no_way_around_the_policy(argument):
    write_policy("<rule pebs='deny'/>")
    namespace = "http://libvirt.org/schemas/domain/qemu/1.0"
    words = f"<arg value='-global'/><arg value='{argument}'/>"
    raw = f"<commandline xmlns='{namespace}'>{words}</commandline>"
    assert decide(guest("pebs=optional", OURS, extra=raw))["outcome"] == "refused"


def test_a_command_line_hands_pebs_to_a_qemu_that_has_it():
    def rewritten(program, host=ICE_LAKE, pebs="true"):
        cpu = f"Icelake-Server,pmu=true,pebs={pebs}"
        source = with_facts(INSTALLED, host)
        return pebsprobe(
            "qemu", "--print", "--from", source, "--", program, "-enable-kvm", "-cpu", cpu
        ).stdout

    assert "-cpu Icelake-Server,pmu=true,pebs=true,lbr-fmt=0 -overcommit mem-lock=on" in rewritten(
        OURS
    )
    assert "-cpu host,pmu=true,migratable=off" in rewritten("qemu-system-x86_64")
    assert ",pebs" not in rewritten(OURS, SKYLAKE, "optional")


EMULATED = DATA / "captures/emulated-icelake-sp-6.12.json"
POOL_NOTE = (
    "<pool xmlns='urn:pebsprobe:pool' version='1' cpu='0x606a0' capabilities='0x4c5' "
    "counters='0x8300802' fixed-counters='0x8603' extra-registers='0x0'/></metadata>"
)


def with_qemu(version):
    return INSTALLED | {"qemu.version": version, "qemu.stock-version": version}


def running(request, facts, noted=True, host=EMULATED):
    """Constructed: what libvirt and the hook add to a stored domain when it starts."""
    stored = translate(request, host=with_facts(facts, host)).stdout
    xml = stored.replace("<domain ", "<domain id='7' ")
    return xml.replace("</metadata>", POOL_NOTE) if noted else xml


def place(xml, status=0, host=EMULATED, **hosts):
    Path("guest.xml").write_text(xml)
    files = [with_facts(facts, host, name) for name, facts in hosts.items()]
    rows = pebsprobe_json("fleet", *files, "--domain", "guest.xml", status=status)["hosts"]
    return {
        Path(row["file"]).name: row["domain"]["outcome"] == "refused" and row["domain"]["reason"]
        for row in rows
    }


def test_a_running_guest_moves_only_to_a_qemu_with_its_machine_type():
    def of_type(machine):
        return running(guest().replace("'pc'", f"'{machine}'"), with_qemu("1:10.0.2-1"))

    hosts = {
        "new": with_qemu("1:10.0.3-1"),
        "old": with_qemu("1:7.2-1"),
        "stock": {"qemu.pebs": "0"},
        "unread": INSTALLED,
    }
    expected = {
        "new": False,
        "old": "qemu-no-machine-type",
        "stock": "qemu-no-pebs",
        "unread": "qemu-machine-type-unknown",
    }
    assert place(of_type("pc-q35-10.0"), **hosts) == expected
    assert place(of_type("pc-q35-7.2"), **hosts) == expected | {"old": False}
    assert len(pebsprobe_json("fleet", *hosts)["pools"]) == len(hosts)


def test_a_stored_domain_is_placed_only_where_a_qemu_has_its_machine_type():
    old, new = with_qemu("1:7.2-1"), with_qemu("1:10.0.2-1")
    mixed = old | {"qemu.stock-version": "1:10.0.2-1"}
    assert place(guest().replace("'pc'", "'pc-q35-10.0'"), old=old, new=new, mixed=mixed) == {
        "old": "qemu-no-machine-type",
        "new": False,
        "mixed": False,
    }


def test_a_running_guest_without_its_note_is_promised_no_host():
    xml = running(guest(), INSTALLED, noted=False)
    assert place(xml, 3, ours=INSTALLED, stock={"qemu.pebs": "0"}) == {
        "ours": "guest-pool-unknown",
        "stock": "qemu-no-pebs",
    }


@pytest.mark.parametrize(
    ("request_", "facts", "host", "reason"),
    [
        (guest(), {}, EMULATED, "live-migration"),
        (guest(cpu=PINNED), INSTALLED, EMULATED, "guest-not-migratable"),
        (guest("counters=require", cpu=PINNED), {}, SKYLAKE, "guest-not-migratable"),
    ],
    ids=["stock", "ours", "no-pebs"],
)
def test_a_running_guest_that_is_not_migratable_moves_nowhere(request_, facts, host, reason):
    xml = running(request_, facts, noted=bool(facts), host=host)
    assert place(xml, 1, host, ours=INSTALLED, stock={}) == {"ours": reason, "stock": reason}
    stopped = xml.replace(" id='7'", "").replace(POOL_NOTE, "</metadata>")
    assert place(stopped, 0, host, ours=INSTALLED, stock={}) == {"ours": False, "stock": False}


def test_fleet_says_where_a_running_guest_can_move():
    adaptive = {
        "kvm_intel.pebsprobe_version": "2",
        "kvm_intel.adaptive_pebs": "1",
        "kvm.msr.0x345": "0x64c5",
    }
    hosts = {
        "alike": (INSTALLED, EMULATED, None),
        "no-package": ({"qemu.pebs": "0"}, EMULATED, "qemu-no-pebs"),
        "other-modules": (INSTALLED | adaptive, EMULATED, "other-pool"),
        "other-registers": (INSTALLED | {"kvm_intel.offcore": "1"}, EMULATED, "other-pool"),
        "other-metrics": (INSTALLED | {"kvm.msr.0x345": "0xa4c5"}, EMULATED, "other-pool"),
        "other-cpu": (INSTALLED, SAPPHIRE_RAPIDS, "other-pool"),
        "unsafe": (INSTALLED | {"kvm_intel.ept": "0"}, EMULATED, "ept-disabled"),
    }
    files = [with_facts(facts, host, name) for name, (facts, host, _) in hosts.items()]
    stored = decide(guest())["xml"]
    Path("running.xml").write_text(stored.replace("</metadata>", POOL_NOTE))

    report = pebsprobe_json("fleet", *files, "--domain", "running.xml")
    rows = {row["name"]: row for row in report["hosts"]}
    assert {name: row["domain"]["reason"] for name, row in rows.items()} == {
        name: reason for name, (_, _, reason) in hosts.items()
    }
    assert rows["alike"]["pool"] != rows["other-modules"]["pool"]
    assert "urn:pebsprobe:pool" not in decide(Path("running.xml").read_text())["xml"]


@pytest.fixture
def installed():
    notes = Path("/var/lib/pebsprobe-qemu")
    notes.mkdir()
    Path(OURS).touch()
    yield lambda **values: [
        (notes / name.replace("_", "-")).write_text(f"{value}\n") for name, value in values.items()
    ]
    Path(OURS).unlink()
    shutil.rmtree(notes)


def test_a_stale_build_is_reported_with_the_command_that_renews_it(installed):
    def check():
        return next(
            each for each in pebsprobe_json("doctor", status=None)["checks"] if each["id"] == "qemu"
        )

    installed(pebs=1, outdated=0, version="1:7.2-1", stock_version="1:7.2-1")
    assert check()["result"] == "ok"
    installed(outdated=1, stock_version="1:7.2-2")
    assert (check()["result"], check()["fix"]) == ("failed", "pebsprobe-build-qemu")
    labels = 'rebuild="pebsprobe-build-qemu",version="1:7.2-1",stock_version="1:7.2-2"'
    assert f"pebsprobe_qemu_outdated{{{labels}}} 1" in pebsprobe("export", "prometheus").stdout
