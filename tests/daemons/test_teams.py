# SPDX-License-Identifier: LGPL-2.1-or-later
"""Rules that opt domains in by name, or limit their locked memory. The lab starts such guests."""

from pathlib import Path

import libvirt
import pytest
from support import (
    ICE_LAKE_MODULES,
    NAMESPACE,
    POLICY,
    SCHEMAS,
    TEST_DRIVER,
    domain,
    gets_pebs,
    passes_schema,
    pebs_policy,
    pebsprobe,
    pebsprobe_json,
    run,
    tcg_domain,
    translate,
    virsh,
    write_policy,
)

BY_NAME = "<rule domain='perf-*' request='require'/>"


def plain(name):
    return domain(False, name=name)


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        (BY_NAME, "perf-1"),
        (BY_NAME, "&#112;erf-1"),
        (BY_NAME, "pe<!-- a -->rf-1"),
        (BY_NAME, "<![CDATA[perf-1]]>"),
        ('<rule\n request = "optional"\n domain = "*-[0-9]"/>', "db-7"),
        ("<rule domain='&#112;erf-?' request='require'/>", "perf-é"),
        ("<rule domain='büro-?' request='require'/>", "büro-1"),
        ("<rule flavor='domain' lbr='deny'/><rule domain='a>b' request='require'/>", "a>b"),
    ],
)
def test_a_rule_opts_a_domain_in_by_its_name(test_driver, rule, name):
    write_policy(rule, ICE_LAKE_MODULES)
    assert gets_pebs(test_driver.defineXML(plain(name)).XMLDesc())
    assert gets_pebs(pebsprobe("translate", input=plain(name)).stdout)
    assert NAMESPACE not in test_driver.defineXML(plain("web")).XMLDesc()


def test_a_policy_in_utf_16_asks_too(test_driver):
    write_policy(BY_NAME, ICE_LAKE_MODULES)
    POLICY.write_text(POLICY.read_text(), encoding="utf-16")
    assert gets_pebs(test_driver.defineXML(plain("perf-1")).XMLDesc())


def test_no_worker_runs_for_a_domain_that_no_rule_names(test_driver, replace_worker):
    write_policy(BY_NAME + "<rule domain='web' pebs='deny'/>")
    called = Path("called").resolve()
    replace_worker(f"touch {called}; exit 2")
    test_driver.defineXML(plain("web"))
    assert not called.exists()
    assert NAMESPACE not in test_driver.defineXML(plain("perf-1")).XMLDesc() and called.exists()


def test_a_broken_policy_leaves_a_named_domain_alone(test_driver):
    POLICY.write_text(f"<policy version='1'>{BY_NAME}<rule pebs='maybe'/></policy>")
    assert NAMESPACE not in test_driver.defineXML(plain("perf-1")).XMLDesc()
    assert pebsprobe("translate", input=plain("perf-1")).stdout == plain("perf-1")


def test_a_domains_own_request_stands(test_driver):
    write_policy(BY_NAME, ICE_LAKE_MODULES)
    assert pebs_policy(test_driver.defineXML(domain("disable", "perf-1")).XMLDesc()) == "disable"


def test_a_domain_from_before_the_rule_is_found_and_cannot_be_reverted(test_driver):
    guest = test_driver.defineXML(plain("perf-1"))
    write_policy(BY_NAME, ICE_LAKE_MODULES)
    command = ["domains", "-c", TEST_DRIVER, "--from", ICE_LAKE_MODULES]
    [row] = pebsprobe_json(*command, "perf-1")["domains"]
    assert [reason["id"] for reason in row["trouble"]] == ["not-configured"]

    pebsprobe(*command, "--refresh")
    assert "[policy-asks]" in pebsprobe(*command, "--revert", "perf-1", status=1).stdout
    assert gets_pebs(guest.XMLDesc())
    write_policy(BY_NAME + "<rule domain='perf-1' request='none'/>")
    pebsprobe(*command, "--revert", "perf-1")
    assert NAMESPACE not in guest.XMLDesc()


def test_a_rule_for_every_name_leaves_doctor_and_command_lines_alone(libvirtd):
    write_policy("<rule domain='*' request='require'/>")
    pebsprobe("doctor", "worker")
    line = "qemu-system-x86_64 -name a -enable-kvm -cpu host"
    assert pebsprobe("qemu", "--print", "--", *line.split()).stdout.strip() == line


def test_a_guest_above_the_limit_is_refused_or_degraded(test_driver):
    """It has 32 MiB, and QEMU takes 400."""
    write_policy(
        "<rule domain='g*' lock-limit='431M'/><rule lock-limit='1 TiB'/>", ICE_LAKE_MODULES
    )
    assert passes_schema(POLICY.read_text(), SCHEMAS / "policy.rng")
    with pytest.raises(libvirt.libvirtError, match="lock-exceeds-policy"):
        test_driver.defineXML(domain())
    assert "<locked/>" not in test_driver.defineXML(domain("optional")).XMLDesc()
    assert gets_pebs(test_driver.defineXML(domain(name="other")).XMLDesc())
    write_policy("<rule lock-limit='432MiB'/>")
    assert gets_pebs(translate(domain()).stdout)


@pytest.mark.parametrize("limit", ["", "64", "0G", "1.5G", "-1G", "64GB", "99999999999T"])
def test_a_limit_that_takes_guessing_is_a_mistake(limit):
    write_policy(f"<rule lock-limit='{limit}'/>")
    assert "policy.xml:1: lock-limit must be" in translate(domain(), status=2).stderr


def test_a_claim_lasts_from_the_start_to_the_stop(libvirtd):
    claim = Path("/run/pebsprobe-claims/guest.xml")
    write_policy("<rule lock-limit='1G'/>")
    Path("guest.xml").write_text(tcg_domain())
    virsh("define guest.xml; start guest")
    assert run("stat", "-c", "%a", claim).stdout == "600\n"
    virsh("destroy", "guest")
    assert not claim.exists()
