# SPDX-License-Identifier: LGPL-2.1-or-later
"""domains --enable, --refresh and --revert."""

from pathlib import Path

import libvirt
import pytest
from services import OURS, store_needing_our_qemu
from support import (
    ICE_LAKE_MODULES,
    NAMESPACE,
    POLICY,
    SKYLAKE,
    TEST_DRIVER,
    asking,
    domain,
    gets_pebs,
    pebsprobe,
    pebsprobe_json,
    record_of,
    tcg_domain,
    virsh,
    with_facts,
    write_policy,
)

SECRET = "<graphics type='vnc' passwd='hunter2'/></devices>"
SECURE = libvirt.VIR_DOMAIN_XML_SECURE | libvirt.VIR_DOMAIN_XML_INACTIVE
FULL = {"kvm_intel.adaptive_pebs": "1", "kvm.msr.0x345": "0x64c5"}


def change(*arguments, **options):
    [row] = pebsprobe_json("domains", "-c", TEST_DRIVER, *arguments, **options)["domains"]
    return row


def requests(guest):
    found = record_of(guest.XMLDesc(SECURE)).findall(f"{{{NAMESPACE}}}request")
    return {each.get("name"): each.get("policy") for each in found}


@pytest.fixture
def guest(test_driver):
    write_policy(capture=ICE_LAKE_MODULES)
    return test_driver.defineXML(domain(False).replace("</devices>", SECRET))


@pytest.mark.parametrize(
    "cpu",
    [
        "<cpu mode='host-model'>",
        "<cpu mode='host-passthrough' migratable='on'>"
        "<topology sockets='1' cores='1' threads='1'/>",
        "<cpu mode='custom' match='exact'><model>Icelake-Server-noTSX</model><feature name='ss'/>",
        None,
    ],
)
def test_enable_refresh_and_revert_give_back_the_users_xml(test_driver, cpu):
    xml = domain(False, cpu=cpu or "<cpu>").replace("</devices>", SECRET)
    guest = test_driver.defineXML(xml if cpu else xml.replace("<cpu>", "").replace("</cpu>", ""))
    written = guest.XMLDesc(SECURE)

    write_policy(capture=ICE_LAKE_MODULES)
    assert change("--enable", "guest", "pebs=optional")["tier"] == "pebs"
    granted = guest.XMLDesc(SECURE)
    assert gets_pebs(granted) and "hunter2" in granted

    write_policy(capture=with_facts({"kvm_intel.ept": "0"}, ICE_LAKE_MODULES))
    assert change("--refresh")["outcome"] == "degraded" and not gets_pebs(guest.XMLDesc())
    write_policy(capture=ICE_LAKE_MODULES)
    assert change("--refresh", "guest")["changed"] and guest.XMLDesc(SECURE) == granted
    assert not change("--refresh")["changed"]

    assert change("--revert", "guest")["changed"] and guest.XMLDesc(SECURE) == written
    assert not change("--revert", "guest")["changed"]


def test_a_dry_run_shows_the_diff_without_secrets_and_changes_nothing(guest):
    before = guest.XMLDesc(SECURE)
    write_policy(capture=with_facts({"qemu.pebs": "1"}, ICE_LAKE_MODULES))
    command = ["domains", "-c", TEST_DRIVER, "--enable", "guest"]

    dry = pebsprobe(*command, "--dry-run").stdout
    assert guest.XMLDesc(SECURE) == before and "guest would be changed" in dry
    real = pebsprobe(*command).stdout
    assert "guest was changed" in real and "memory locked" in " ".join(real.split())
    for text in (dry, real):
        assert text.startswith("--- guest\n") and "\n+    <locked/>\n" in text
        assert "hunter2" not in text


def test_a_tool_stands_for_what_it_needs(guest):
    write_policy(capture=with_facts(FULL, ICE_LAKE_MODULES))
    change("--enable", "guest", "bolt=optional,autofdo", "perf mem=optional")
    assert requests(guest) == {"pebs-adaptive": "require", "pebs-mem": "optional", "lbr": "require"}
    change("--enable", "guest", "lbr=optional")
    assert requests(guest)["lbr"] == "optional" and len(requests(guest)) == 3


def test_it_says_whether_a_power_cycle_is_needed(guest):
    assert not change("--enable", "guest")["power_cycle"]
    guest.create()
    assert not change("--enable", "guest", "counters")["power_cycle"]
    assert change("--revert", "guest", "--dry-run")["power_cycle"]
    assert (
        "needs a power cycle" in pebsprobe("domains", "-c", TEST_DRIVER, "--revert", "guest").stdout
    )
    assert change("--enable", "guest", "counters")["power_cycle"]
    assert not change("--enable", "guest", "pebs")["power_cycle"]


def test_a_refusal_changes_nothing_and_stops_no_other_domain(guest, test_driver):
    before = guest.XMLDesc(SECURE)
    row = change("--enable", "guest", "pebs-mem", status=1)
    assert (row["outcome"], row["reasons"][0]["id"]) == ("refused", "kvm-no-adaptive")
    assert guest.XMLDesc(SECURE) == before

    needy = test_driver.defineXML(domain(name="needy"))
    easy = test_driver.defineXML(domain("optional", name="optional"))
    granted = needy.XMLDesc()
    write_policy(capture=with_facts({"kvm_intel.ept": "0"}, ICE_LAKE_MODULES))
    rows = pebsprobe_json("domains", "-c", TEST_DRIVER, "--refresh", status=1)["domains"]
    assert [(row["name"], row["changed"]) for row in rows] == [("needy", False), ("optional", True)]
    assert needy.XMLDesc() == granted and not gets_pebs(easy.XMLDesc())


def test_a_define_that_fails_changes_nothing(guest):
    """The command decides for a host with PEBS, and the daemon for one without."""
    before = guest.XMLDesc(SECURE)
    write_policy(capture=SKYLAKE)
    row = change("--enable", "guest", "--from", ICE_LAKE_MODULES, status=1)
    assert "skylake-class" in row["error"] and not row["changed"] and not row["power_cycle"]
    assert guest.XMLDesc(SECURE) == before


def test_a_transient_guest_is_not_made_persistent(test_driver):
    write_policy(capture=ICE_LAKE_MODULES)
    transient = test_driver.createXML(domain())
    assert "transient" in change("--revert", "guest", status=1)["error"]
    assert pebsprobe_json("domains", "-c", TEST_DRIVER, "--refresh")["domains"] == []
    assert not transient.isPersistent()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--enable", "name of a domain"),
        ("--revert", "name of a domain"),
        ("--revert guest test", "only one"),
        ("--enable gest", "no domain is named"),
        ("--enable guest pebbs", "unknown capability or job"),
        ("--enable guest pebs=yes", "takes require"),
        ("--enable guest rr=disable", "only a capability"),
        ("--enable guest bolt lbr=disable", "both"),
        ("--enable --revert guest", "cannot be combined"),
        ("--fix --dry-run", "--dry-run goes with"),
    ],
)
def test_a_wrong_command_is_one_line(guest, arguments, words):
    before = guest.XMLDesc(SECURE)
    result = pebsprobe("domains", "-c", TEST_DRIVER, *arguments.split(), status=2)
    assert words in result.stderr and result.stdout == "" and guest.XMLDesc(SECURE) == before


def test_a_users_text_stays_text_in_the_diff(test_driver):
    write_policy(capture=ICE_LAKE_MODULES)
    test_driver.defineXML(domain(False, name="a\u009b2J", extra="<title>\u009b1m</title>"))
    text = pebsprobe("domains", "-c", TEST_DRIVER, "--enable", "a\u009b2J").stdout
    assert "<title>" in text and "\u009b" not in text


def test_revert_takes_out_a_request_that_was_never_translated(libvirtd, test_driver):
    libvirtd.restart(preload="")
    connection = libvirt.open(TEST_DRIVER)
    guest = connection.defineXML(asking("pebs-mem=require lbr=optional"))
    change("--revert", "guest")
    assert "<feature" not in guest.XMLDesc()
    connection.close()


@pytest.mark.parametrize("action", ["--revert", "--refresh"])
def test_a_guest_comes_off_our_qemu_once_that_is_gone(libvirtd, action):
    store_needing_our_qemu(libvirtd, "optional")
    assert OURS in virsh("dumpxml", "guest").stdout
    if action == "--revert":
        POLICY.write_text("<policy")
    pebsprobe("domains", action, "guest")
    xml = virsh("dumpxml", "guest").stdout
    assert OURS not in xml and (NAMESPACE in xml) == (action == "--refresh")
    virsh("start", "guest")


def test_a_real_domain_comes_back_whole_and_a_saved_one_needs_a_power_cycle(libvirtd):
    Path("guest.xml").write_text(tcg_domain(False))
    virsh("define guest.xml; start guest; managedsave guest")
    written = virsh("dumpxml", "--inactive", "guest").stdout
    [row] = pebsprobe_json("domains", "--enable", "guest", "pebs=optional")["domains"]
    assert (row["outcome"], row["power_cycle"]) == ("degraded", True)
    pebsprobe("domains", "--revert", "guest")
    assert virsh("dumpxml", "--inactive", "guest").stdout == written
    virsh("start", "guest")
