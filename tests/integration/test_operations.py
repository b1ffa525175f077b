# SPDX-License-Identifier: LGPL-2.1-or-later
"""domains and doctor."""

import libvirt
import pytest
from support import (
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
        "Run: systemctl daemon-reload && systemctl restart libvirtd"
        in pebsprobe("doctor", status=1).stdout
    )


def test_doctors_command_mends_a_missing_hook(pebsprobed, libvirtd):
    HOOK.unlink()
    mend = examine()["hook"]["fix"]
    run("sh", "-c", mend.removesuffix(" && systemctl restart libvirtd"))
    assert list(examine()) == ["hook-seen"]
    libvirtd.restart()
    wait_until(lambda: examine() == {})


def test_doctor_without_libvirt():
    assert examine()["libvirt"]["fix"] == "systemctl start libvirtd"
