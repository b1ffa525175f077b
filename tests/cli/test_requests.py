# SPDX-License-Identifier: LGPL-2.1-or-later
"""Requests other than pebs, and several at once."""

import json
import xml.etree.ElementTree as ET

import pytest
from support import (
    DATA,
    ICE_LAKE,
    ICE_LAKE_MODULES,
    SCHEMAS,
    SKYLAKE,
    asking,
    gets_pebs,
    passes_schema,
    pebsprobe,
    pebsprobe_json,
    policy_option,
    record_of,
    translate,
    with_facts,
)

LIBVIRT_SCHEMA = "/usr/share/libvirt/schemas/domain.rng"
SAPPHIRE_RAPIDS = DATA / "captures/emulated-sapphire-rapids-6.12.json"
OUR_MODULES = {
    "kvm_intel.pebsprobe_version": "2",
    "kvm_intel.adaptive_pebs": "1",
    "kvm.msr.0x345": "0x64c5",
}
FULL_PMU = OUR_MODULES | {
    "kvm_intel.offcore": "1",
    "kvm_intel.frontend": "1",
    "kvm.msr.0x345": "0xe4ff",
}
WITH_PT = OUR_MODULES | {
    "kvm_intel.guest_pt": "1",
    "kvm.cpuid.0x7": "0x0 0x2000000 0x0 0x0",
    "kvm.msr.0x345": "0x164c5",
}


def host_named(name):
    if name == "tracing":
        return with_facts(WITH_PT)
    if name == "full":
        return with_facts(FULL_PMU, SAPPHIRE_RAPIDS)
    hosts = {"stock": ICE_LAKE, "skylake": SKYLAKE, "no-lbr": SAPPHIRE_RAPIDS}
    return hosts.get(name) or with_facts(OUR_MODULES)


def decide(xml, host):
    return pebsprobe_json("translate", "--from", host_named(host), input=xml, status=None)


@pytest.mark.parametrize(
    ("requests", "host", "outcomes", "tier", "reason"),
    [
        ("pebs-mem=require", "ours", "granted", "pebs", None),
        ("pebs-mem=require", "stock", "refused", "none", "kvm-no-adaptive"),
        ("pebs-mem=optional", "stock", "degraded", "pebs", "kvm-no-adaptive"),
        ("pebs-mem=optional", "skylake", "degraded", "counters", "skylake-class"),
        ("pebs=require lbr=optional", "no-lbr", "granted degraded", "pebs", "arch-lbr"),
        ("pebs=optional lbr=require", "no-lbr", "granted refused", "none", "arch-lbr"),
        ("pebs=optional lbr=require", "skylake", "degraded refused", "none", "skylake-class"),
        ("pebs=disable lbr=require", "ours", "opted-out granted", "lbr", None),
        ("pebs=require lbr=optional", "stock", "granted degraded", "pebs", "kvm-lbr-leak"),
        ("pebs=require lbr=disable", "stock", "granted opted-out", "pebs", None),
        ("pebs=require pebs-mem=disable", "stock", "granted opted-out", "pebs", None),
        ("pebs=require pebs-mem=disable", "ours", "granted refused", "none", "opt-out-unmet"),
        (
            "pebs=disable pebs-mem=optional",
            "ours",
            "refused refused",
            "none",
            "requests-contradict",
        ),
        ("lbr=forbid", "ours", "refused", "none", "request-forbids"),
        ("offcore=require", "full", "granted", "pebs", None),
        ("frontend=require topdown=require", "full", "granted granted", "pebs", None),
        ("offcore=require", "ours", "refused", "none", "kvm-no-offcore"),
        ("frontend=optional", "ours", "degraded", "pebs", "kvm-no-frontend"),
        ("topdown=require", "ours", "refused", "none", "kvm-no-topdown"),
        ("pebs=require topdown=disable", "full", "granted refused", "none", "opt-out-unmet"),
        ("pebs=require lbr=require", "full", "granted granted", "pebs", None),
        ("lbr=require", "full", "granted", "lbr", None),
        ("counters=require", "skylake", "granted", "counters", None),
        ("pt=require", "stock", "refused", "none", "kvm-no-pt"),
        ("pt=require", "tracing", "granted", "counters", None),
        ("pebs-via-pt=require", "tracing", "granted", "pebs", None),
        ("pebs-via-pt=optional", "ours", "degraded", "pebs", "kvm-no-pebs-via-pt"),
        ("pebs=require pt=disable", "tracing", "granted opted-out", "pebs", None),
    ],
)
def test_each_request_has_its_outcome(requests, host, outcomes, tier, reason):
    decision = decide(asking(requests), host)
    assert decision["requests"] == {
        name: {"policy": policy, "outcome": outcome}
        for (name, policy), outcome in zip(
            (word.split("=") for word in requests.split()), outcomes.split(), strict=True
        )
    }
    assert decision["tier"] == tier
    assert next((each["id"] for each in decision["reasons"]), None) == reason
    if stored := decision["xml"]:
        assert gets_pebs(stored) == (tier == "pebs") and record_of(stored).get("version") == "2"
        assert passes_schema(stored, LIBVIRT_SCHEMA)
        assert passes_schema(ET.tostring(record_of(stored)), SCHEMAS / "record.rng")
        assert decide(stored, host)["xml"] == stored
        assert pebsprobe("translate", "--reverse", input=stored).stdout == asking(requests)


def test_lbr_alone_brings_neither_pebs_nor_a_lock():
    stored = translate(asking("lbr=require"), host=ICE_LAKE_MODULES).stdout
    assert "cpu.lbr-fmt=5" in stored and "migratable='on'" in stored and "<locked" not in stored
    assert (
        "cpu.lbr-fmt=0"
        in translate(asking("pebs=require lbr=disable"), host=ICE_LAKE_MODULES).stdout
    )
    denial = policy_option("<rule lbr='deny'/>")
    assert "[policy-denies-lbr]" in translate(asking("lbr=require"), *denial, status=1).stderr


def test_an_opt_out_of_counters_turns_the_pmu_off_unless_the_user_has_it_on():
    passthrough = {"cpu": "<cpu mode='host-passthrough'>"}
    assert "<pmu state='off'/>" in translate(asking("counters=disable", **passthrough)).stdout
    insisting = asking("counters=disable", extra="<features><pmu/></features>")
    assert "[opt-out-unmet]" in translate(insisting, status=1).stderr


def test_a_new_feature_joins_the_recorded_ones_or_overrules_them():
    def edited(feature):
        stored = translate(asking("pebs-mem=optional avx=require")).stdout
        requests = decide(stored.replace("</cpu>", feature + "</cpu>"), "stock")["requests"]
        return {name: request["policy"] for name, request in requests.items()}

    assert edited("<feature name='lbr'/>") == {"pebs-mem": "optional", "lbr": "require"}
    assert edited("<feature policy='disable' name='pebs'/>") == {"pebs": "disable"}


def test_a_refusal_names_the_request_and_how_to_make_it_optional():
    complaint = translate(asking("pebs=require pebs-mem=require"), status=1).stderr
    assert "pebs-mem refused for 'guest'" in complaint
    assert "<feature policy='optional' name='pebs-mem'/>" in complaint


@pytest.mark.parametrize("name", ["pebs_mem", "pebs-memory", "LBR", "+lbr"])
def test_a_near_miss_is_refused(name):
    assert "[request-misspelled]" in translate(asking(f"{name}=require"), status=1).stderr


@pytest.mark.parametrize("name", ["intel-pt", "arch-lbr", "lbrv", "pts"])
def test_libvirts_own_features_are_no_opt_in(name):
    assert translate(asking(f"{name}=require")).stdout == asking(f"{name}=require")


@pytest.mark.parametrize(
    ("cpu", "status", "expected"),
    [
        ("host,pebs-mem=on", 1, "give it pebs-mem=optional"),
        ("host,pebs_mem=optional", 0, "host,pmu=on,migratable=off -overcommit mem-lock=on"),
        ("host,+lbr", 0, "migratable=on,lbr-fmt=5,ds=off,dtes64=off\n"),
        ("host,pebs,-lbr", 0, "lbr-fmt=0"),
        ("host,lbr=maybe", 2, "lbr must be on, off or optional"),
    ],
)
def test_requests_in_a_command_line(cpu, status, expected):
    result = pebsprobe(
        "qemu", "--print", "--from", ICE_LAKE_MODULES, "--", "kvm", "-cpu", cpu, status=status
    )
    assert expected in result.stdout + result.stderr


def test_a_flavor_rule_asks_for_a_set():
    policy = policy_option(
        "<rule flavor='*.pebs' request='require'/>"
        "<rule flavor='mem.pebs' request='optional' features='pebs-mem lbr' leaks='allow'/>"
    )
    assert passes_schema(policy[1].read_text(), SCHEMAS / "policy.rng")
    nova = "<instance xmlns='http://openstack.org/xmlns/libvirt/nova/1.1'><flavor name='mem.pebs'/>"
    result = translate(
        asking("", extra=f"<metadata>{nova}</instance></metadata>"), *policy, "--json"
    )
    assert {
        name: each["outcome"] for name, each in json.loads(result.stdout)["requests"].items()
    } == {
        "pebs": "granted",
        "pebs-mem": "degraded",
        "lbr": "granted",
    }


def test_architectural_lbr_needs_its_cpuid_leaf():
    def rewrite(level, status):
        command = ["qemu-system-x86_64", "-enable-kvm", "-cpu", f"host,lbr=on,level={level}"]
        return pebsprobe(
            "qemu", "--print", "--from", host_named("full"), "--", *command, status=status
        )

    assert "lbr-fmt=63" in rewrite(28, 0).stdout
    assert "hides CPUID leaf 0x1C" in rewrite(27, 1).stderr


def test_a_refusal_names_every_opt_out_that_cannot_be_met():
    [reason] = decide(asking("pebs=require offcore=disable topdown=disable"), "full")["reasons"]
    assert reason["id"] == "opt-out-unmet" and "offcore, topdown" in reason["message"]


@pytest.mark.parametrize(
    ("clock", "present"),
    [
        ("", "no"),
        ("<clock offset='localtime'/>", "no"),
        ("<clock offset='utc'><timer name='hpet' present='no'/></clock>", "no"),
        ("<clock offset='utc'><timer name='kvmclock'/></clock>", "no"),
        ("<clock offset='utc'><timer name='kvmclock' present='no'/></clock>", "no"),
        ("<clock offset='utc'><timer name='kvmclock' present='yes'/></clock>", "yes"),
    ],
)
def test_pt_hides_kvmclock_unless_the_user_wants_it(clock, present):
    host, xml = host_named("tracing"), asking("pt=require", extra=clock)
    granted = translate(xml, host=host).stdout
    [timer] = ET.fromstring(granted).findall("clock/timer[@name='kvmclock']")
    assert timer.get("present") == present
    assert passes_schema(granted, LIBVIRT_SCHEMA)
    assert translate(granted, host=host).stdout == granted
    back = pebsprobe("translate", "--reverse", input=granted).stdout
    assert ET.canonicalize(back, strip_text=True) == ET.canonicalize(xml, strip_text=True)
    job = decide(xml, "tracing")["jobs"]["tracing"]
    assert (job["state"], "guest-kvmclock" in str(job)) == (
        ("yes", False) if present == "no" else ("no", True)
    )


def test_a_guest_that_takes_pt_unasked_keeps_its_clock_and_is_told_to_ask():
    xml = asking("pebs=require")
    assert "kvmclock" not in translate(xml, host=host_named("tracing")).stdout
    assert decide(xml, "tracing")["jobs"]["tracing"]["fix"] == "Add a request for pt."


@pytest.mark.parametrize(
    ("own", "last"), [("", "off"), (",kvmclock=on", "on"), (",+kvmclock", None)]
)
def test_pt_hides_kvmclock_on_a_command_line_too(own, last):
    words = ["qemu-system-x86_64", "-enable-kvm", "-cpu", f"host,pt=on{own}"]
    cpu = pebsprobe("qemu", "--from", host_named("tracing"), "--print", "--", *words).stdout
    assert cpu.count("kvmclock") == 1 and (not last or f"kvmclock={last}" in cpu)


@pytest.mark.parametrize("option", ["-overcommit", "-cpu", "--global", "-m"])
def test_a_last_option_without_its_value_is_refused(option):
    line = (
        "<commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>"
        f"<arg value='{option}'/></commandline>"
    )
    decision = decide(asking("pebs=require", extra=line), "stock")
    assert decision["outcome"] == "refused"
    assert f"{option} lacks its value" in str(decision["reasons"])
