# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our modules against the stock ones."""

import re
import shutil

import bare
import modules
import pytest
from bare import (
    CAPABILITIES,
    DATA_CFG,
    DEBUGCTL,
    DS_AREA,
    DS_AT,
    EVTSEL0,
    FIXED_CTRL,
    FRONTEND,
    GLOBAL_CTRL,
    GLOBAL_STATUS,
    IN_USE,
    LATENCY,
    LBR_CTL,
    LBR_DEPTH,
    METRICS,
    OFFCORE0,
    OFFCORE1,
    PEBS_ENABLE,
    PMC0,
    SLOTS,
    STATUS_RESET,
    STATUS_SET,
    counter,
    enable,
    step,
)
from cache import run
from figures import note
from steps import RAW_QEMU, give_the_guest_kvm, states

PROFILES = pytest.mark.parametrize(
    "profile", ["icelake-sp", pytest.param("sapphire-rapids", marks=pytest.mark.slow)]
)


def what_a_guest_sees(host, *setup):
    registers = [
        EVTSEL0,
        CAPABILITIES,
        FIXED_CTRL,
        GLOBAL_CTRL,
        DEBUGCTL,
        STATUS_RESET,
        STATUS_SET,
        IN_USE,
        PEBS_ENABLE,
        DATA_CFG,
        LATENCY,
        DS_AREA,
        OFFCORE0,
        FRONTEND,
        SLOTS,
        METRICS,
        LBR_CTL,
        LBR_DEPTH,
    ]
    basic_pebs = [step("write", DS_AREA, DS_AT), *counter(0, adaptive=False), *enable(0)]
    seen = [
        bare.run(host, *setup, "cpuid:7", "cpuid:a", "cpuid:1c"),
        bare.sample(host, *setup, *basic_pebs)[0],
    ]
    for msr in registers:
        pokes = (
            poke for bit in range(64) for poke in (step("write", msr, 1 << bit), step("read", msr))
        )
        seen.append(bare.run(host, *setup, *pokes))
    return seen


def check_version_5(host):
    [(eax, _, ecx, edx)] = bare.run(host, "cpuid:a")
    assert (eax & 0xFF, ecx, edx >> 15 & 1) == (5, (1 << (edx & 31)) - 1, 1)

    any_thread, frozen = 1 << 21, 1 << 59
    counting = [step("write", EVTSEL0, 0x4381D0 | any_thread), step("write", GLOBAL_CTRL, 1)]
    count = [step("loads", 100), step("read", PMC0)]
    answers = bare.run(
        host,
        *counting,
        *count,
        step("write", STATUS_SET, frozen),
        *count,
        step("write", STATUS_RESET, frozen | 1 << 60),
        *count,
        step("read", IN_USE),
    )
    assert [answer for answer in answers if type(answer) is int] == [100, 100, 200, 1]
    assert False not in answers


def check_a_reset_clears_everything(host):
    registers = [EVTSEL0, FIXED_CTRL, GLOBAL_STATUS, PMC0]
    values = {DEBUGCTL: 1 << 12, DATA_CFG: 1, LATENCY: 3, STATUS_SET: 2}
    values |= {OFFCORE0: 1, OFFCORE1: 1, FRONTEND: 1, SLOTS: 1000, METRICS: 0xFF}
    values |= {LBR_CTL: 1} if host.profile.golden_cove else {}
    registers += [PEBS_ENABLE, DS_AREA, *(values.keys() - {STATUS_SET})]
    reads = [step("read", msr) for msr in registers]
    steps = [*counter(0), *counter(32), *(step("write", *item) for item in values.items())]
    steps += [*enable(0, 32), step("loads", 5500), *reads, "reset", *reads]
    answers = bare.run(host, *steps)[-2 * len(reads) :]
    assert all(answers[: len(reads)]) and answers[len(reads) :] == [0] * len(reads)


def instructions_per_exit(host):
    """The least of several runs is one without a timer tick in it."""
    return min(bare.run(host, *[step("exits", 500)] * 20))


@PROFILES
def test_it_is_stock_unless_asked(boot_ours, profile):
    host = boot_ours(profile)
    cost = instructions_per_exit(host)
    check_version_5(host)
    check_a_reset_clears_everything(host)
    # A guest that takes basic PEBS, one that takes none, as QEMU's migratable ones do, and one
    # whose VMM has never heard of the register.
    others = [bare.without_adaptive(host), [step("set", CAPABILITIES, 0x2000)], ["vcpu:1"]]
    their_views = [what_a_guest_sees(host, *setup) for setup in others]

    host.load_kvm("stock")
    assert [what_a_guest_sees(host, *setup) for setup in others] == their_views
    stock_offer = bare.run(host, "offer")
    stock_view, stock_cost = what_a_guest_sees(host), instructions_per_exit(host)
    measure = "Instructions in a VM exit and re-entry, with `full_pmu=1` / stock"
    note(host, measure, f"{cost:,.0f} / {stock_cost:,.0f}")
    assert cost <= 1.01 * stock_cost

    host.load_kvm("ours")
    assert (bare.run(host, "offer"), what_a_guest_sees(host)) == (stock_offer, stock_view)
    assert instructions_per_exit(host) <= 1.01 * stock_cost
    assert host.json("pebsprobe host")["capabilities"]["pebs-adaptive"]["state"] == "no"

    for parameter in ("offcore", "frontend", "topdown"):
        host.load_kvm("ours", f"adaptive_pebs=1 {parameter}=1")
        promised = states(host.json("pebsprobe host"))
        assert [n for n in ("offcore", "frontend", "topdown") if promised[n] == "yes"] == [
            parameter
        ]

    host.load_kvm("ours", "full_pmu=1 ept=0")
    assert bare.run(host, "offer")[0]["capabilities"] & 0xCFC0 == 0
    assert host.run(
        "cd /sys/module/kvm_intel/parameters; cat pebs_vmx pebsprobe_version adaptive_pebs offcore"
    ).split() == ["1", "2", "N", "N"]
    host.run("load-kvm ours '' pebsprobe_version=7", status=1)


def test_a_nested_host_offers_no_pebs(boot_ours):
    host = boot_ours("icelake-sp")
    give_the_guest_kvm(host)
    guest = host.start_qemu(RAW_QEMU)
    for name, format_ in (("stock", 4), ("ours", 0)):
        guest.run(f"load-kvm {name}")
        assert bare.run(guest, "offer")[0]["capabilities"] >> 8 & 15 == format_


def test_the_later_names_replace_none_that_stock_kvm_uses():
    """A stable series takes on new names, and a macro of ours would change what they mean."""
    header = (modules.VPMU / "kvm/compat.h").read_text()
    lacks = (modules.ours() / "pebsprobe-kvm/arch/x86/kvm/lacks.h").read_text()
    groups = re.findall(r"(?ms)^#ifdef (LACKS_\w+)\n(.*?)^#endif", header)
    active = "".join(body for condition, body in groups if f" {condition}\n" in lacks)
    names = set(re.findall(r"(?m)^#define (\w+)", active))
    files = (modules.debian() / "source/arch/x86/kvm").rglob("*.[ch]")
    used = {word for file in files for word in re.findall(r"\w+", file.read_text())}
    assert len(names) > 3 and names & used == set()


def test_checkpatch_is_clean(tmp_path):
    checkpatch = [
        modules.debian() / "source/scripts/checkpatch.pl",
        "--no-tree",
        "--strict",
        "--no-signoff",
        "--ignore=FILE_PATH_CHANGES",  # it asks for an entry in MAINTAINERS
    ]
    shutil.copytree(modules.debian() / "source/arch", tmp_path / "a/arch")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    run(modules.VPMU / "apply-edits", modules.VPMU / "hooks.edits", tmp_path / "b")
    run("sh", "-c", "git diff --no-index --no-prefix a b >edits.patch; [ $? = 1 ]", cwd=tmp_path)
    run(*checkpatch, tmp_path / "edits.patch")

    # It takes a macro that is a list, or that expands one, for a careless expression.
    lists = [
        modules.VPMU / name
        for name in ("abi.h", "include/asm/kvm_pebs.h", "kvm/hooks.h", "kvm/vmx/pebs.c")
    ]
    rules = (
        "COMPLEX_MACRO,MACRO_ARG_REUSE,MACRO_ARG_UNUSED,MULTISTATEMENT_MACRO_USE_DO_WHILE,"
        "TRAILING_SEMICOLON"
    )
    run(*checkpatch, f"--ignore={rules}", "--file", *lists)
    files = {file for part in ("include", "kvm") for file in modules.VPMU.glob(f"{part}/**/*.[ch]")}
    run(*checkpatch, "--file", *files.difference(lists))
