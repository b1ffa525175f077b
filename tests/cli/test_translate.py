# SPDX-License-Identifier: LGPL-2.1-or-later
import json
import os
import re
import signal
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from support import (
    DATA,
    ICE_LAKE,
    PUBLIC_DATA,
    SCHEMAS,
    SKYLAKE,
    domain,
    feature,
    gets_pebs,
    passes_schema,
    pebs_policy,
    pebsprobe,
    pebsprobe_json,
    record_of,
    run,
    translate,
)

LIBVIRT_SCHEMA = "/usr/share/libvirt/schemas/domain.rng"


def reverse(xml):
    return pebsprobe("translate", "--reverse", input=xml).stdout


def test_a_grant_changes_only_what_it_must():
    request = domain(
        extra="\n  <!-- kept -->\n  <q:x xmlns:q=\"urn:q\"  a = 'b'>&#233;<![CDATA[<]]></q:x>"
    )
    result = translate(request)
    assert gets_pebs(result.stdout)
    removed = [line for line in request.splitlines() if line not in result.stdout.splitlines()]
    assert removed == ["  <cpu mode='host-model'>", f"    {feature('require')}", "  </cpu>"]
    assert "no live migration, no save, a new QEMU process at each reboot, 432 MiB" in result.stderr
    assert "Works: perf stat," in result.stderr and "work: instructions:pp," in result.stderr
    assert "[not-this-host]" in result.stderr
    assert passes_schema(ET.tostring(record_of(result.stdout)), SCHEMAS / "record.rng")
    assert reverse(result.stdout) == request


def test_a_refusal_writes_nothing_and_names_the_way_out():
    result = translate(domain(), host=SKYLAKE, status=1)
    assert result.stdout == ""
    assert "[skylake-class]" in result.stderr and "policy='optional'" in result.stderr


def test_json_carries_the_decision_and_the_xml():
    decision = pebsprobe_json("translate", "--from", SKYLAKE, input=domain("optional"))
    assert (decision["outcome"], decision["tier"]) == ("degraded", "counters")
    assert {"item": "feature-ds", "old": None, "new": "disable"} in decision["changes"]
    assert decision["xml"] == translate(domain("optional"), host=SKYLAKE).stdout


def test_the_diff_applies():
    Path("guest.xml").write_text(domain())
    run(
        "patch",
        "guest.xml",
        input=pebsprobe("translate", "--diff", "--from", ICE_LAKE, "guest.xml").stdout,
    )
    assert Path("guest.xml").read_text() == translate(domain()).stdout
    assert pebsprobe("translate", "--diff", "--from", ICE_LAKE, "guest.xml").stdout == ""


def test_a_dump_plans_for_a_kernel():
    dump = DATA / "dumps/constructed-icelake-sp-aida64.txt"
    assert gets_pebs(translate(domain(), "--kernel", "6.12", host=dump).stdout)
    assert "[kernel-too-old]" in translate(domain(), "--kernel", "5.10", host=dump, status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16le", "utf-16be", "iso-8859-1"])
def test_other_encodings_read_like_clean_files(encoding):
    def declared(name):
        return f"<?xml version='1.0' encoding='{name}'?>\n" + domain(name="café")

    saved = declared(encoding.removesuffix("-sig").upper()).replace("\n", "\r\n").encode(encoding)
    assert translate(saved).stdout.decode() == translate(declared("UTF-8")).stdout


def test_no_encoding_hides_tags_from_the_limits():
    def declared(name):
        return f"<?xml version='1.0' encoding='{name}'?>" + domain(extra="<a/>" * 40)

    assert b"not XML" in translate(declared("IBM037").encode("cp037"), status=2).stderr
    hidden = "\ufeff\ufeff" + declared("UTF-7").replace("<a/>", "+ADw-a/>")
    assert translate(hidden).stdout == translate(declared("UTF-8")).stdout


@pytest.mark.parametrize(
    ("spelling", "request_"),
    [
        ("<feature name='pebs'/>", "require"),
        ("<features><feature policy='optional' name='pebs'/></features>", "optional"),
        ("<features><acpi/><pebs/></features>", "require"),
        ("<features><pebs state='off'/></features>", "disable"),
    ],
)
def test_a_misplaced_request_is_understood(spelling, request_):
    result = translate(re.sub(r"(?s)<cpu.*</cpu>", spelling, domain())).stdout
    assert pebs_policy(result) == request_
    assert passes_schema(result, LIBVIRT_SCHEMA) and translate(result).stdout == result
    assert (
        ET.fromstring(reverse(result)).find("cpu/feature[@name='pebs']").get("policy") == request_
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "<pebs/>",
        "<clock><feature name='pebs'/></clock>",
        "<features><kvm><pebs state='on'/></kvm></features>",
        "<feature name='PEBS'/>",
        "<feature policy='yes' name='pebs'/>",
        "<feature polcy='disable' name='pebs'/>",
        feature("require") + feature("disable"),
    ],
)
def test_any_other_spelling_is_refused_with_the_right_one(spelling):
    assert feature("require") in translate(domain(False, extra=spelling), status=1).stderr


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("<memtune><hard_limit unit='MB'>450</hard_limit></memtune>", "lock-exceeds-limit"),
        ("<memtune><hard_limit>442367</hard_limit></memtune>", "lock-exceeds-limit"),
        ("<clock><timer name='tsc' frequency='2000000000'/></clock>", "guest-saveable"),
        ("<features><acpi/></features><features><pmu state='off'/></features>", "guest-pmu-off"),
        ("<launchSecurity type='tdx'/>", "guest-confidential"),
        (
            "<commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>"
            "<arg value='-cpu'/><arg value='qemu64'/></commandline>",
            "guest-qemu-override",
        ),
    ],
)
def test_conflicts_are_found_in_the_xml(extra, reason):
    assert f"[{reason}]" in translate(domain(extra=extra), status=1).stderr


def reasons(xml):
    decision = pebsprobe_json("translate", "--from", ICE_LAKE, input=xml, status=None)
    return [reason["id"] for reason in decision["reasons"]]


@pytest.mark.parametrize(
    ("cpu", "expected"),
    [
        ("<cpu><feature policy='disable' name='ds'/>", ["guest-feature-off"]),
        ("<cpu><feature policy='forbid' name='pdcm'/>", ["guest-feature-off"]),
        ("<cpu><feature policy='require' name='dtes64'/>", []),
        ("<cpu><model>Skylake-Server</model>", ["guest-cpu-model"]),
        ("<cpu><model>Icelake-Server</model><vendor>Intel</vendor>", []),
        ("<cpu><model>Icelake-Server</model><vendor>AMD</vendor>", ["guest-cpu-model"]),
        ("<cpu><model vendor_id='AuthenticAMD'>Icelake-Server</model>", ["guest-cpu-model"]),
        ("<cpu check='none'><model fallback='forbid'>qemu64</model>", []),
        ("<cpu check='partial'><model fallback='forbid'>qemu64</model>", ["guest-cpu-model"]),
        ("<cpu check='none'><model fallback='forbid'>Haswell</model>", ["guest-cpu-model"]),
    ],
)
def test_the_users_cpu_is_respected(cpu, expected):
    assert reasons(domain(cpu=cpu)) == expected


def test_only_x86_kvm_has_pebs_and_virtio_mem_cannot_be_locked():
    assert reasons(domain(kind="qemu")) == ["guest-not-kvm"]
    assert reasons(domain().replace("i686", "aarch64")) == ["guest-not-kvm"]
    module = "<devices><memory model='virtio-mem'/>"
    assert reasons(domain().replace("<devices>", module)) == ["guest-virtio-mem"]


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("host-x86_64-cpu.migratable=off", 1),
        ("-readconfig", 1),
        ("-global'/><arg value='cpu.ds=off", 0),
    ],
)
def test_a_raw_argument_that_may_unmask_pebs_rules_out_degrading(value, status):
    namespace = "http://libvirt.org/schemas/domain/qemu/1.0"
    raw = f"<commandline xmlns='{namespace}'><arg value='{value}'/></commandline>"
    assert "[guest-qemu-override]" in translate(domain("optional", extra=raw), status=status).stderr


@pytest.mark.parametrize(
    ("options", "element"),
    [
        ({"cpu": "<cpu><model>Icelake-Server</model>" + "<vendor>Intel</vendor>" * 2}, "vendor"),
        ({"extra": "<features><pmu/></features><features><pmu state='off'/></features>"}, "pmu"),
        ({"extra": "<cpu mode='host-passthrough' migratable='off'/>"}, "cpu"),
        ({"extra": "<metadata/><metadata/>"}, "metadata"),
    ],
)
def test_a_repeated_element_is_refused_only_with_a_request(options, element):
    complaint = translate(domain("optional", **options), status=1).stderr
    assert "[element-repeated]" in complaint and f"(<{element}> on line" in complaint
    assert translate(domain(False, **options)).stdout == domain(False, **options)


def test_numa_cells_overrule_the_memory_element():
    cpu = "<cpu><numa><cell memory='200' unit='GiB'/><cell memory='100' unit='GiB'/></numa>"
    assert "300.0 GiB for the guest" in translate(domain(cpu=cpu), status=1).stderr


@pytest.mark.parametrize(
    ("xml", "complaint"),
    [
        (domain()[:150], "not well-formed"),
        ("", "empty"),
        ("<network><name>pebs</name></network>", "not a libvirt domain"),
        ("<!DOCTYPE domain>" + domain(), "DOCTYPE"),
        (domain() + " " * (16 << 20), "16 MiB"),
        ("<domain>" + "<a>" * 5000, "depth"),
        ("<domain>" + "<a/>" * 500000 + "</domain>", "tags and attributes"),
        ("<domain " + " ".join(f"a{n}=''" for n in range(300)) + "/>", "256 attributes"),
        ("<domain " + " ".join(f"a{n}=''" for n in range(10**6)) + "/>", "256 attributes"),
        ("<domain " + " ".join(f"xmlns:a{n}='u'" for n in range(9**6)) + "/>", "or namespaces"),
        ("<domain>" + "<a xmlns:b='u' xmlns:c='u'>" * 129, "or namespaces"),
        ("<domain>" + "<!---->" * 500000 + "</domain>", "tags and attributes"),
        ("<domain>\0</domain>", "not text"),
        ("<?xml version='1.0' encoding='UTF-7'?><domain/>+AAA-<a/>", "not text"),
    ],
    ids=range(14),
)
def test_bad_input_gets_one_line(xml, complaint):
    result = translate(xml, status=2)
    assert result.stdout == "" and result.stderr.count("\n") == 1 and complaint in result.stderr


@pytest.mark.parametrize(
    "doctype", ["SYSTEM '{}'", "[<!ENTITY e SYSTEM '{}'>]", "[<!ENTITY % e SYSTEM '{}'> %e;]"]
)
def test_no_external_entity_is_loaded(doctype):
    # Opening a FIFO that nobody writes to would block for good.
    os.mkfifo("entity")
    xml = f"<!DOCTYPE domain {doctype.format(Path('entity').resolve())}>" + domain(name="&e;")
    assert "DOCTYPE" in translate(xml, status=2).stderr


def with_feature(xml, policy):
    """Adds the feature to the domain's <cpu>, by text, so that all else stays as it was."""
    start = xml.index("<domain ")
    head, body = xml[:start], xml[start:]
    for pattern, replacement in [
        (r"(<cpu\b[^>]*?)/>", rf"\1>{feature(policy)}</cpu>"),
        (r"\s*</cpu>", rf"{feature(policy)}\g<0>"),
        (r"\s*</domain>", rf"<cpu>{feature(policy)}</cpu>\g<0>"),
    ]:
        body, count = re.subn(pattern, replacement, body, count=1)
        if count:
            return head + body


@pytest.mark.parametrize(
    "path", sorted(PUBLIC_DATA.glob("domains/*.xml")), ids=lambda path: path.name
)
@pytest.mark.parametrize(
    ("host", "policy"),
    [(ICE_LAKE, "require"), (ICE_LAKE, "optional"), (SKYLAKE, "optional")],
    ids=range(3),
)
def test_public_domains(path, host, policy):
    original = path.read_text()
    request = with_feature(original, policy)
    assert translate(original, host=host).stdout == original

    decision = pebsprobe_json("translate", "--from", host, input=request, status=None)
    assert (decision["outcome"] == "granted") != bool(decision["reasons"])
    if decision["outcome"] == "refused":
        assert policy == "require"
        return

    result = decision["xml"]
    assert passes_schema(result, LIBVIRT_SCHEMA) or not passes_schema(original, LIBVIRT_SCHEMA)
    assert translate(result, host=host).stdout == result
    assert ET.canonicalize(reverse(result), with_comments=True, strip_text=True) == ET.canonicalize(
        request, with_comments=True, strip_text=True
    )


@pytest.mark.parametrize("declared", ["ISO-8859-1", "US-ASCII"])
def test_utf8_under_a_stale_declaration_stays_utf8(declared):
    xml = f"<?xml version='1.0' encoding='{declared}'?>{domain(name='büro')}"
    assert translate(xml).stdout == translate(xml.replace(declared, "UTF-8")).stdout


@pytest.mark.parametrize(
    "prolog", ["<?xml-stylesheet href='encoding.xsl' type='a'?>", f"<!-- a < 4 {'=' * 300} -->"]
)
def test_any_prolog_is_read_and_kept(prolog):
    assert translate(prolog + domain()).stdout == prolog + translate(domain()).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_diff_applies_to_the_file_as_it_was_saved(encoding):
    Path("saved.xml").write_bytes(domain().replace("\n", "\r\n").encode(encoding))
    diff = translate(b"", "--diff", "saved.xml").stdout
    run("patch", "--binary", "saved.xml", input=diff)
    assert gets_pebs(Path("saved.xml").read_bytes())


def test_the_diff_does_not_depend_on_what_it_inherits():
    def ignore_children():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert "+++" in translate(domain(), "--diff", preexec_fn=ignore_children).stdout
    closed = translate(domain(), "--diff", preexec_fn=lambda: os.close(1), status=2)
    assert "cannot write" in closed.stderr


@pytest.mark.parametrize("control", ["\u202e", "\u009b", "\u2066", "\u2028"])
def test_no_control_character_reaches_a_terminal(control):
    xml = domain(name=f"a{control}b")
    result = translate(xml, "--json")
    assert control not in result.stdout + translate(xml).stderr
    assert f"a{control}b" in json.loads(result.stdout)["xml"]
