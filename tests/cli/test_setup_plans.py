# SPDX-License-Identifier: LGPL-2.1-or-later
"""The plans of setup, for constructed hosts. tests/system/setup carries them out."""

import json
import os
from pathlib import Path

import pytest
from support import DATA, ICE_LAKE, NOBODY, ROOT, SKYLAKE, pebsprobe, pebsprobe_json

KERNEL, NEWER, UNFIT = "6.12.117+deb13-amd64", "7.3.8+deb13-amd64", "6.1.0-59-amd64"
CLEAN = {
    "os_ids": "debian",
    "uses_apt": "yes",
    "libvirt_installed": "yes",
    "hook_linked": "yes",
    "stock_qemu": "1:10.0.13+ds-0+deb13u1",
    "running_kernel": KERNEL,
    "next_kernel": KERNEL,
}
INSTALLED = {
    "shim_installed": "yes",
    "bus_installed": "yes",
    "running_has_modules": "yes",
    "next_has_modules": "yes",
    "our_options": "full_pmu=1",
    "facts": {"qemu.pebs": "1"},
}
DONE = INSTALLED | {"modules_current": "yes"}
SECURE = {"secure_boot": "1", "lockdown": "none [integrity] confidentiality"}


def write_host(state, cpu=ICE_LAKE):
    capture = json.loads(cpu.read_text())
    capture["setup"] = CLEAN | state
    capture["facts"] |= capture["setup"].pop("facts", {})
    Path("doctor.json").write_text(json.dumps({"capture": capture}))
    return "--from", "doctor.json"


def plan(state, *arguments, cpu=ICE_LAKE, status=0):
    report = pebsprobe_json(
        "setup", "--dry-run", *write_host(state, cpu), *arguments, status=status
    )
    return tuple(" ".join(item["id"] for item in report[key]) for key in ("steps", "notes"))


def locked(state):
    return state | {"facts": state.get("facts", {}) | SECURE}


@pytest.mark.parametrize(
    ("state", "status", "steps", "notes"),
    [
        ({}, 0, "packages modules options reload qemu", ""),
        (DONE, 0, "", ""),
        (INSTALLED, 0, "reload", ""),
        (INSTALLED | {"apt_interrupted": "yes"}, 0, "resume reload", ""),
        ({"kvm_in_use": "yes"}, 3, "packages modules options qemu", "reboot"),
        ({"next_kernel": NEWER}, 0, "packages modules modules options reload qemu", "mediated"),
        ({"running_kernel": ""}, 3, "packages modules options qemu", "reboot"),
        ({"running_kernel": UNFIT, "next_kernel": UNFIT}, 1, "packages qemu", "kernel-unfit"),
        ({"running_kernel": UNFIT}, 1, "packages modules options qemu", "kernel-unfit reboot"),
        ({"foreign_loader": "/bin/false"}, 1, "packages qemu", "modprobe-install"),
        (DONE | {"facts": {"qemu.pebs": "1", "qemu.outdated": "1"}}, 0, "qemu", ""),
        (DONE | {"facts": {}, "stock_qemu": "1:5.2+dfsg-11"}, 1, "", "qemu-unfit"),
        (DONE | {"uses_apt": "no", "shim_installed": "no"}, 1, "", "packages"),
        (DONE | {"libvirt_installed": "no", "shim_installed": "no"}, 0, "", ""),
        (DONE | {"hook_linked": "no"}, 0, "hook", ""),
        (DONE | {"apparmor_on": "yes", "apparmor_runs_hook": "no"}, 0, "hook", ""),
        (DONE | {"selinux_enforces": "yes", "selinux_has_module": "no"}, 0, "hook", ""),
        (locked({}), 3, "packages modules options key qemu", "enrol"),
        (locked(INSTALLED | {"key_pending": "yes"}), 3, "", "enrol"),
        (locked(INSTALLED | {"key_enrolled": "yes"}), 0, "reload", ""),
        (locked(DONE), 0, "", ""),
        (INSTALLED | {"facts": {"qemu.pebs": "1", "module.sig_enforce": "1"}}, 1, "", "lockdown"),
    ],
)
def test_the_plan_has_what_the_host_lacks(state, status, steps, notes):
    assert plan(state, status=status) == (steps, notes)


def test_a_host_gets_only_what_its_cpu_can_use():
    assert plan({}, cpu=SKYLAKE) == ("packages modules options reload", "no-pebs")
    no_pmu = DATA / "captures/emulated-icelake-sp-no-pmu-6.12.json"
    amd = {"facts": {"cpuid.0x0": "0x10 0x68747541 0x444d4163 0x69746e65"}}
    assert plan(amd, cpu=no_pmu) == ("packages", "no-pebs")


def test_pt_is_turned_on_only_when_asked_for_and_then_stays():
    assert "guest_pt" not in pebsprobe("setup", "--dry-run", *write_host({})).stdout
    assert plan(DONE, "--request", "pt") == ("options reload", "")
    assert plan(DONE | {"our_options": "full_pmu=1 guest_pt=1"}) == ("", "")


def test_the_mediated_pmu_is_suggested_and_turned_on_only_when_asked_for():
    newer = DONE | {"running_kernel": NEWER, "next_kernel": NEWER}
    assert plan(newer) == ("", "mediated")
    assert plan(newer, "--mediated") == ("options reload", "")
    assert plan(newer | {"our_options": "full_pmu=1 enable_mediated_pmu=1"}) == ("", "")
    assert plan(DONE, "--mediated", status=1) == ("", "no-mediated")


def test_architectural_pebs_asks_for_the_mediated_pmu():
    facts = DONE["facts"] | {"msr.0x345": "0xafff"}
    newer = DONE | {"running_kernel": NEWER, "next_kernel": NEWER, "facts": facts}
    assert plan(newer, status=1) == ("", "needs-mediated")
    assert plan(newer, "--mediated") == ("options reload", "")


def test_doctor_names_what_keeps_the_mediated_pmu_from_starting_guests():
    def judge(watchdog, status, **state):
        facts = {"kvm_intel.enable_mediated_pmu": "1", "nmi_watchdog": watchdog}
        host = write_host(state | {"facts": facts})
        return pebsprobe_json("doctor", "mediated", *host, status=status)["checks"][0]["message"]

    assert "watchdog" in judge("1", 1, pmu_busy="yes")
    assert "perf (7)" in judge("0", 1, pmu_busy="yes", perf_users="perf (7)")
    assert "suffix H" in judge("0", 0, pmu_busy="no")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--yes"], "must be run as root"),
        (["--dry-run", "--kernel", "6.12.1"], "go with --build-only"),
        (["--dry-run", "--request", "lbr"], "takes only that"),
        (["--dry-run", "--undo", "--build-only", "."], "cannot be combined"),
        (["--dry-run", "--packages", "missing"], "missing: No such file"),
    ],
)
def test_misuse_is_an_error(arguments, message):
    assert message in pebsprobe("setup", *arguments, status=2, cwd="/", **NOBODY).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="another user is refused earlier")
def test_the_state_of_another_host_is_never_acted_on():
    assert "only with --dry-run" in pebsprobe("setup", "--yes", *write_host({}), status=2).stderr


def next_kernel(state, status):
    [check] = pebsprobe_json("doctor", "next-kernel", *write_host(state), status=status)["checks"]
    return check["message"]


def test_doctor_judges_the_kernel_that_boots_next():
    assert "takes nothing away" in next_kernel({"next_kernel": NEWER}, 0)
    assert "takes nothing away" in next_kernel(DONE | {"next_kernel": NEWER}, 0)

    lacking = DONE | {"next_kernel": NEWER, "next_has_modules": "no"}
    assert f"Linux {NEWER} boots next, and lacks" in next_kernel(lacking, 1)
    assert "not start: db, web." in next_kernel(lacking | {"refused_next_boot": "db, web"}, 1)
    assert "does not trust the key" in next_kernel(locked(DONE | {"key_enrolled": "no"}), 1)
    assert "no check 'kernel'" in pebsprobe("doctor", "kernel", *write_host({}), status=2).stderr


@pytest.mark.parametrize("table", ["src/vpmu/series.tsv", "src/vpmu/qemu/series.tsv"])
def test_the_manual_lists_each_series_as_setup_knows_it(table):
    rows = [row.replace("\t", " | ") for row in (ROOT / table).read_text().splitlines()[1:]]
    assert "".join(f"| {row} |\n" for row in rows) in (ROOT / "docs/install.md").read_text()
