# SPDX-License-Identifier: LGPL-2.1-or-later
"""The shim, in a real libvirtd. Grants go through the test driver, which accepts type='kvm'."""

import os
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import libvirt
import pytest
from services import journal
from support import (
    ICE_LAKE,
    POLICY,
    SKYLAKE,
    TEST_DRIVER,
    WORKER,
    domain,
    feature,
    gets_pebs,
    record_of,
    run,
    tcg_domain,
    virsh,
    wait_until,
    write_policy,
)

pytestmark = pytest.mark.usefixtures("test_driver")


def on_test_driver(*arguments, **options):
    return virsh(*arguments, uri=TEST_DRIVER, **options)


def define(xml, *flags, **options):
    Path("guest.xml").write_text(xml)
    return on_test_driver("define", *flags, "guest.xml", **options)


def stored():
    return on_test_driver("dumpxml", "guest").stdout


def edit(expression, **options):
    Path("editor").write_text(f'#!/bin/sh\nsed -i "{expression}" "$1"\n')
    Path("editor").chmod(0o755)
    return on_test_driver("edit", "guest", env=os.environ | {"VISUAL": "./editor"}, **options)


@pytest.mark.parametrize(
    ("policy", "on_ice_lake", "on_skylake"),
    [
        (None, "pebs", "skylake-class"),
        ("require", "pebs", "skylake-class"),
        ("force", "pebs", "skylake-class"),
        ("optional", "pebs", "counters"),
        ("disable", "none", "none"),
        ("forbid", "request-forbids", "none"),
    ],
)
def test_every_policy_value(policy, on_ice_lake, on_skylake):
    for host, expected in ((ICE_LAKE, on_ice_lake), (SKYLAKE, on_skylake)):
        write_policy(capture=host)
        result = define(domain(policy), status=None)
        if "-" in expected:
            assert result.returncode == 1 and f"[{expected}]" in result.stderr
            assert "[not-this-host]" in result.stderr
            on_test_driver("dumpxml", "guest", status=1)
        else:
            assert record_of(stored()).get("tier") == expected
            assert record_of(stored()).get("source") == "capture"
            assert gets_pebs(stored()) == (expected == "pebs")
            on_test_driver("undefine", "guest")


def test_validate_accepts_the_bare_feature():
    write_policy(capture=ICE_LAKE)
    define(domain(None), "--validate")
    assert gets_pebs(stored())


@pytest.mark.parametrize("call", ["defineXML", "defineXMLFlags", "createXML"])
def test_each_wrapped_call(test_driver, call):
    write_policy(capture=ICE_LAKE)
    assert gets_pebs(getattr(test_driver, call)(domain()).XMLDesc())
    write_policy(capture=SKYLAKE)
    with pytest.raises(libvirt.libvirtError, match="skylake-class"):
        getattr(test_driver, call)(domain(name="other"))


def test_create_with_files_is_wrapped_too(test_driver):
    write_policy(capture=SKYLAKE)
    with open(os.devnull) as file, pytest.raises(libvirt.libvirtError, match="skylake-class"):
        test_driver.createXMLWithFiles(domain(), [file.fileno()])


def test_edit_adds_the_feature():
    write_policy(capture=ICE_LAKE)
    define(domain(False))
    edit(f"s|<cpu mode='host-model'/>|<cpu mode='host-model'>{feature(None)}</cpu>|")
    assert gets_pebs(stored())


def test_a_dumpxml_is_decided_afresh():
    write_policy(capture=ICE_LAKE)
    define(domain("optional", cpu="<cpu><model fallback='forbid'>Icelake-Server</model>"))
    granted = stored()
    define(granted)
    assert stored() == granted

    write_policy(capture=SKYLAKE)
    define(granted)
    degraded = ET.fromstring(stored())
    assert (
        degraded.findtext("cpu/model") == "Icelake-Server"
        and degraded.find("memoryBacking") is None
    )

    write_policy(capture=ICE_LAKE)
    define(stored())
    assert gets_pebs(stored()) and "'ds'" not in stored()


def test_a_later_edit_survives():
    write_policy(capture=ICE_LAKE)
    define(domain("optional"))
    edit("s/mode='host-passthrough'/mode='maximum'/; s|<locked/>|&<nosharepages/>|")
    assert "mode='maximum'" in stored() and gets_pebs(stored())

    edit("s/<pmu state='on'/<pmu state='off'/")
    assert "<pmu state='off'/>" in stored() and "mode='maximum'" in stored()
    assert "<nosharepages/>" in stored() and "<locked/>" not in stored()
    assert record_of(stored()).get("tier") == "none"


def test_opting_out_undoes_the_grant():
    write_policy(capture=ICE_LAKE)
    define(domain())
    edit(rf"s|\(<cpu .*\)/>|\1>{feature('disable')}</cpu>|")
    root = ET.fromstring(stored())
    assert root.find("cpu").attrib == {"mode": "host-model"}
    assert root.find("memoryBacking") is None and root.find("features") is None
    define(stored())
    assert not gets_pebs(stored())


def test_a_forged_record_gains_nothing_at_define():
    write_policy(capture=ICE_LAKE)
    define(domain())
    forged = re.sub(r"<pebsprobe:change[^>]*>", "", stored())

    write_policy("<rule pebs='deny'/>", capture=ICE_LAKE)
    assert "[policy-denies]" in define(forged, status=1).stderr
    define(forged.replace('policy="require"', 'policy="optional"'))
    assert "migratable='on'" in stored() and record_of(stored()).get("tier") == "counters"


def test_a_record_from_the_future_is_refused_until_replaced():
    write_policy(capture=ICE_LAKE)
    define(domain())
    future = stored().replace('version="2"', 'version="3"')
    assert "[record-invalid]" in define(future, status=1).stderr
    define(re.sub(r"(<cpu .*)/>", rf"\1>{feature('require')}</cpu>", future))
    assert record_of(stored()).get("version") == "2"


def test_a_refusal_leaves_the_stored_definition_alone():
    write_policy(capture=ICE_LAKE)
    define(domain())
    before = stored()
    POLICY.write_text("<policy version='1'>\n<rule")
    assert f"{POLICY}:2" in define(before, status=1).stderr
    assert stored() == before


def test_libvirt_reports_bad_xml_itself():
    errors = define(domain()[:-20], status=1).stderr
    assert "pebsprobe" not in errors and "domain_definition" in errors


def test_the_cpu_that_libvirt_fills_in_is_no_conflict():
    Path("plain.xml").write_text(re.sub(r"(?s)<cpu.*</cpu>", "", tcg_domain(False)))
    virsh("define", "plain.xml")
    filled = re.search(r"(?s)<cpu.*</model>", virsh("dumpxml", "guest").stdout)[0]
    write_policy(capture=ICE_LAKE)
    define(domain(cpu=filled))
    assert "qemu" in filled and gets_pebs(stored())


def test_decisions_reach_the_journal_without_the_xml():
    write_policy(capture=SKYLAKE)
    define(domain(name="logged", extra="<description>hunter2</description>"), status=1)
    [entry] = wait_until(lambda: journal(PEBSPROBE_DOMAIN="logged"))
    assert entry["PEBSPROBE_REASON"] == "skylake-class" and entry["PEBSPROBE_OUTCOME"] == "refused"
    assert entry["PEBSPROBE_SOURCE"] == "capture" and entry["_UID"] == "65534"
    assert "hunter2" not in run("journalctl", "-o", "export", errors="replace").stdout


def test_a_name_cannot_add_a_field_to_the_journal():
    name = "two\nPEBSPROBE_TIER=pebs"
    run(WORKER, "-", "define", input=tcg_domain(name=name))
    [entry] = wait_until(lambda: journal(PEBSPROBE_DOMAIN=name))
    assert entry["PEBSPROBE_TIER"] == "none"


@pytest.mark.parametrize("declared", ["ISO-8859-1", "US-ASCII", "UTF-7"])
@pytest.mark.parametrize("title", ["büro", "a+AGI-c"])
def test_text_is_stored_as_libvirt_would_store_it(declared, title):
    write_policy(capture=ICE_LAKE)
    for policy in (False, "require"):
        xml = domain(policy, extra=f"<title>{title}</title>")
        define(f"<?xml version='1.0' encoding='{declared}'?>{xml}")
        assert ET.fromstring(stored()).findtext("title") == title
        assert gets_pebs(stored()) == bool(policy)
        on_test_driver("undefine", "guest")


def test_pebs_in_a_name_or_a_path_costs_no_worker(replace_worker):
    ran = Path("worker-ran").resolve()
    replace_worker(f"touch {ran}")
    path = "<description>/srv/pebs/feature name='pebs'</description>"
    define(domain(False, name="pebsi", extra=path))
    assert not ran.exists()
    define(domain(False, extra="<features><PEBS/></features>"), status=None)
    assert ran.exists()
