# SPDX-License-Identifier: LGPL-2.1-or-later
"""domains."""

from pathlib import Path

import libvirt
import pytest
from support import (
    DAEMON,
    ICE_LAKE,
    ICE_LAKE_MODULES,
    SKYLAKE,
    TEST_DRIVER,
    domain,
    gets_pebs,
    pebsprobe,
    pebsprobe_json,
    tcg_domain,
    translate,
    virsh,
    with_facts,
    write_policy,
)

PASSTHROUGH = "<cpu mode='host-passthrough'>"


def survey(*arguments, host=ICE_LAKE_MODULES, **options):
    report = pebsprobe_json("domains", "-c", TEST_DRIVER, "--from", host, *arguments, **options)
    return {row["name"]: row for row in report["domains"]}


def stored(xml, host=ICE_LAKE_MODULES):
    return translate(xml, host=host).stdout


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
    unshimmed.defineXML(stored(domain(name="granted")))
    unshimmed.defineXML(stored(domain("optional", name="degraded"), SKYLAKE))
    unshimmed.defineXML(domain(name="missed"))
    unshimmed.defineXML(
        domain(False, name="sneaky", cpu="<cpu mode='host-passthrough' migratable='off'>")
    )
    unshimmed.defineXML(domain(False, name="format0", cpu="<cpu mode='host-passthrough'>"))

    rows = survey(status=1)
    assert {
        name: (row["request"], row["tier"], row["next_start"], ids(row["trouble"]))
        for name, row in rows.items()
    } == {
        "granted": ("require", "pebs", "allowed", []),
        "degraded": ("optional", "counters", "allowed", []),
        "missed": ("require", None, "refused", ["untranslated"]),
        "sneaky": (None, None, "unguarded", ["pebs-unguarded"]),
        "format0": (None, None, "unguarded", []),
        "test": (None, None, "unguarded", []),
    }
    assert ids(survey("format0")["format0"]["trouble"]) == ["guest-format-0"]

    rows = survey(host=SKYLAKE, status=1)
    assert ids(rows["degraded"]["reasons"]) == ["skylake-class"]
    assert (rows["granted"]["next_start"], ids(rows["granted"]["start_reasons"])) == (
        "refused",
        ["skylake-class"],
    )
    assert rows["sneaky"]["trouble"] == rows["format0"]["trouble"] == []
    text = pebsprobe("domains", "-c", TEST_DRIVER, "--from", SKYLAKE, status=1).stdout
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
    unshimmed.defineXML(stored(domain(name="web"))).create()
    unshimmed.defineXML(stored(domain(name="idle")))
    [row] = survey("web").values()
    assert (row["saveable"], row["movable"], row["suppressed_now"]) == (False, False, {})
    assert list(survey(row["uuid"])) == ["web"]
    assert survey("test")["test"]["movable"] and survey("test")["test"]["locked_bytes"] == 0

    command = ["domains", "-c", TEST_DRIVER, "--from", ICE_LAKE_MODULES]
    text = pebsprobe(*command, "web").stdout
    assert "pebs (require): granted" in text and "explain invtsc" in text
    assert pebsprobe_json(*command)["locked_bytes"] == row["locked_bytes"] > 0
    assert "The running guests lock " in pebsprobe(*command).stdout
    assert "no domain is named 'wbe'" in pebsprobe(*command, "wbe", status=2).stderr


def test_a_name_stays_text(unshimmed):
    unshimmed.defineXML(domain(name='a"\u009b2J'))
    assert 'a"\u009b2J' in survey(status=1)
    assert "\u009b" not in pebsprobe("domains", "-c", TEST_DRIVER, status=1).stdout


def test_domains_without_libvirt_is_one_line():
    assert pebsprobe("domains", status=2).stderr.startswith("pebsprobe: cannot connect to qemu:///")


def test_the_refused_stand_out_and_set_the_exit_status(unshimmed):
    for number in range(3):
        unshimmed.defineXML(stored(domain(name=f"needy{number}")))
        unshimmed.defineXML(domain(False, name=f"plain{number}", cpu=PASSTHROUGH))
    command = ["domains", "-c", TEST_DRIVER, "--from"]

    assert "attention" not in pebsprobe(*command, ICE_LAKE_MODULES).stdout
    text = pebsprobe(*command, SKYLAKE, status=1).stdout
    assert text.endswith("3 of 7 will be refused at the next start:\n  needy0, needy1, needy2\n")
    pebsprobe(*command, SKYLAKE, "plain0")
    pebsprobe(*command, SKYLAKE, "needy0", status=1)


def test_the_advice_is_about_the_host_of_today(unshimmed):
    old = with_facts({"kernel.release": "5.15.0", "kvm.msr.0x345": "0x2000"})
    guest = unshimmed.defineXML(stored(domain("optional"), old))
    assert ids(survey(host=old)["guest"]["reasons"]) == ["kernel-too-old"]
    assert ids(survey(host=SKYLAKE)["guest"]["reasons"]) == ["skylake-class"]

    row = survey()["guest"]
    assert ids(row["reasons"]) == ids(row["start_reasons"]) == ["not-configured"]
    assert row["jobs"]["precise-loads"]["reason"] == "not-configured"
    row = survey("--fix")["guest"]
    assert row["fixed"] and row["reasons"] == [] and gets_pebs(guest.XMLDesc())
    assert not survey("--fix")["guest"]["fixed"]


def test_a_change_to_a_running_guest_needs_a_power_cycle(unshimmed):
    guest = unshimmed.defineXML(domain(False, cpu=PASSTHROUGH))
    guest.create()
    unshimmed.defineXML(stored(domain(cpu=PASSTHROUGH, extra=f"<uuid>{guest.UUIDString()}</uuid>")))
    row = survey()["guest"]
    assert ids(row["trouble"]) == ["needs-power-cycle"]
    assert row["jobs"]["precise-loads"]["reason"] == "needs-power-cycle"
    assert row["jobs"]["perf-stat"]["state"] == "yes"

    guest.destroy()
    guest.create()
    row = survey()["guest"]
    assert row["trouble"] == [] and row["jobs"]["precise-loads"]["state"] == "yes"


def test_a_guest_that_runs_with_a_leak_fails_the_survey(test_driver):
    write_policy("<rule leaks='allow'/>", capture=ICE_LAKE)
    guest = test_driver.defineXML(domain())
    assert survey(host=ICE_LAKE)["guest"]["jobs"]["branch-stacks"]["state"] == "yes"

    write_policy()
    row = survey(host=ICE_LAKE)["guest"]
    assert (row["next_start"], row["falls_back"]) == ("allowed", True)
    assert ids(row["start_reasons"]) == ["kvm-lbr-leak"]
    guest.create()
    assert ids(survey(host=ICE_LAKE, status=1)["guest"]["trouble"]) == ["kvm-lbr-leak"]


def test_without_the_shim_nothing_falls_back(unshimmed):
    unshimmed.defineXML(stored(domain("optional")))
    unsafe = with_facts({"kvm_intel.ept": "0"}, ICE_LAKE_MODULES)
    assert survey(host=unsafe, status=1)["guest"]["next_start"] == "refused"


def test_fleet_tells_a_running_guest_from_a_stored_one_by_libvirts_xml(libvirtd):
    def is_running(*options):
        Path("guest.xml").write_text(virsh("dumpxml", "guest", *options).stdout)
        return pebsprobe_json("fleet", "--domain", "guest.xml", ICE_LAKE)["domain"]["running"]

    virsh("define", "/dev/stdin", input=tcg_domain())
    assert not is_running()
    virsh("start", "guest")
    assert is_running() and not is_running("--inactive")
