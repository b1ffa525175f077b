# SPDX-License-Identifier: LGPL-2.1-or-later
import json
import os
from pathlib import Path

import modules
import pytest
from cache import ROOT
from image import Archive
from steps import RAW_QEMU, define, domain, locked_mib, selftest, start, states

CASES = {
    ("icelake-sp", "6.12"): None,
    ("icelake-sp", "6.1"): None,
    ("sapphire-rapids", "6.12"): None,
    ("sapphire-rapids", "6.1"): "kernel-too-old",
    ("emerald-rapids", "6.12"): None,
    ("granite-rapids", "6.12"): None,
    ("sierra-forest", "6.12"): "few-pebs-events",
    ("skylake-sp", "6.12"): "skylake-class",
    ("icelake-client", "6.12"): "skylake-class",
    ("icelake-sp-no-ept", "6.12"): "ept-disabled",
    ("icelake-sp-no-pmu", "6.12"): "kvm-pmu-disabled",
}
# The trials that fail on the host itself. The model has no PT for Skylake.
LACKING = {
    "skylake": ["topdown", "pt", "pebs-via-pt"],
    "icelake": ["pebs-via-pt"],
    "sapphire": ["pebs-via-pt"],
    "granite": ["pebs-via-pt"],
    "diamond": ["pebs-via-pt"],
    "sierra": ["frontend", "topdown"],
}
NO_PT = ["pt", "pebs-via-pt"]


@pytest.mark.parametrize(("profile", "series"), CASES)
def test_the_verdict_is_what_a_guest_finds(boot, profile, series):
    check_verdict(boot(profile, series=series), CASES[profile, series], series)


def check_verdict(host, reason_id, series):
    profile = host.profile_name
    report = host.json("pebsprobe host")
    pebs = report["capabilities"]["pebs"]
    assert {answer["basis"] for answer in report["capabilities"].values()} == {"measured"}
    assert [reason["id"] for reason in pebs["reasons"]] == list(filter(None, [reason_id]))
    if reason_id == "kernel-too-old":
        assert host.linux.release in pebs["reasons"][0]["message"]
    keep_capture(host, f"emulated-{profile}-{series}.json")

    # A dump is predicted for default settings, so the profiles that change one have no twin.
    if not host.profile.kvm_options + host.profile.kvm_intel_options:
        predicted = host.json("cpuid -r -1 | pebsprobe host --from - --kernel $(uname -r)")
        assert states(predicted) == states(report)
        assert predicted["host"]["class"] == report["host"]["class"]

    via_pt = report["capabilities"]["pebs-via-pt"]["host"]
    if host.profile.pmu == "sierra":
        assert [reason["id"] for reason in via_pt["reasons"]] == ["pebs-output-kept"]
        host.run("echo 0 >/proc/sys/kernel/nmi_watchdog")
        via_pt = host.json("pebsprobe host")["capabilities"]["pebs-via-pt"]["host"]
    on_the_host = selftest(host)["tests"]
    assert on_the_host["pebs-via-pt"]["state"] == via_pt["state"]
    lacking = [name for name, test in on_the_host.items() if test["state"] != "yes"]
    assert lacking == LACKING[host.profile.pmu]

    # This guest gets all that KVM offers, safe or not.
    found = states(selftest(host.start_qemu(RAW_QEMU)))
    print(f"{profile} on {host.linux.release}: promised {states(report)}, found {found}")
    if report["host"]["unsafe"]:
        refusal = host.run(
            "pebsprobe qemu -- qemu-system-x86_64 -enable-kvm -cpu host,pebs=on", status=1
        )
        assert f"[{reason_id}]" in refusal
        found["pebs"] = "no"
    # An LBR that leaks works all the same, for a guest that is given it.
    leaks = [reason["id"] for reason in report["capabilities"]["lbr"]["reasons"]] == [
        "kvm-lbr-leak"
    ]
    if leaks:
        assert found["lbr"] == "yes"
        found["lbr"] = "no"
    assert found == states(report) == states(host.json("pebsprobe verify"))


@pytest.mark.parametrize(
    ("profile", "options", "missing"),
    [
        ("icelake-sp", "full_pmu=1", NO_PT),
        ("sapphire-rapids", "full_pmu=1 guest_pt=1", ["pebs-via-pt"]),
        ("emerald-rapids", "full_pmu=1", NO_PT),
        ("granite-rapids", "full_pmu=1 guest_pt=1", ["pebs-via-pt"]),
        ("sierra-forest", "full_pmu=1 guest_pt=1", ["frontend", "topdown"]),
        ("icelake-sp", "adaptive_pebs=1 offcore=1", ["frontend", "topdown", *NO_PT]),
        ("sapphire-rapids", "adaptive_pebs=1 frontend=1 topdown=1", ["lbr", "offcore", *NO_PT]),
    ],
)
def test_the_verdict_on_our_modules_is_what_a_guest_finds(boot_ours, profile, options, missing):
    host = boot_ours(profile, options=options)
    promised = states(host.json("pebsprobe host"))
    assert {name for name, state in promised.items() if state != "yes"} == set(missing)
    assert states(selftest(host.start_qemu(RAW_QEMU))) == promised
    assert states(host.json("pebsprobe verify")) == promised


def test_architectural_lbr_needs_no_pebs_and_no_lock(boot):
    host = boot(
        "sapphire-rapids", "ours", "arch_lbr=1", extra=modules.add_to(Archive()), libvirt=True
    )
    host.run("start-libvirtd")
    define(host, domain().replace("name='pebs'", "name='lbr'"))
    found = states(selftest(start(host)))
    assert (found["lbr"], found["pebs"], locked_mib(host)) == ("yes", "no", 0)
    assert host.guest.kernel_complaints() == host.kernel_complaints() == ""

    # A guest that asks for nothing gets nothing.
    host.run("virsh -q destroy guest")
    assert states(selftest(host.start_qemu("-enable-kvm -cpu host")))["lbr"] == "no"


def keep_capture(host, name):
    """With UPDATE_FIXTURES=1, this is where the unit tests' emulated captures come from."""
    capture = host.json("pebsprobe capture") | {"origin": "emulated"}
    fixture = Path(ROOT, "tests/data/captures", name)
    if os.environ.get("UPDATE_FIXTURES"):
        fixture.write_text(json.dumps(capture, indent=2) + "\n")
    for fact in ("cpuid.0xa", "msr.0x345", "kvm.msr.0x345"):
        assert capture["facts"][fact] == json.loads(fixture.read_text())["facts"][fact]
