# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our modules against the stock ones."""

import re

import bare
import image
import modules
import pytest
from bare import (
    CAPABILITIES,
    DATA_CFG,
    DS_AREA,
    EVTSEL0,
    FIXED_CTRL,
    GLOBAL_CTRL,
    LATENCY,
    PEBS_ENABLE,
    counter,
    enable,
    step,
)
from cache import run
from steps import RAW_QEMU

PROFILES = pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])


def what_a_guest_sees(host):
    registers = [
        EVTSEL0,
        CAPABILITIES,
        FIXED_CTRL,
        GLOBAL_CTRL,
        0x390,
        0x391,
        0x392,
        PEBS_ENABLE,
        DATA_CFG,
        LATENCY,
        DS_AREA,
    ]
    seen = [bare.run(host, "offer"), bare.sample(host, *counter(0, adaptive=False), *enable(0))[0]]
    for msr in registers:
        pokes = (
            poke for bit in range(64) for poke in (step("write", msr, 1 << bit), step("read", msr))
        )
        seen.append(bare.run(host, *pokes))
    return seen


def instructions_per_exit(host):
    """The least of several runs is one without a timer tick in it."""
    return min(bare.run(host, *[step("exits", 500)] * 20))


@PROFILES
def test_it_is_stock_unless_asked(boot_ours, profile):
    host = boot_ours(profile)
    cost = instructions_per_exit(host)
    host.load_kvm("stock")
    stock_view, stock_cost = what_a_guest_sees(host), instructions_per_exit(host)
    print(
        f"{profile}: a VM exit and re-entry takes {cost:.0f} instructions, "
        f"and {stock_cost:.0f} on stock KVM"
    )
    assert cost <= 1.01 * stock_cost

    host.load_kvm("ours")
    assert what_a_guest_sees(host) == stock_view
    assert instructions_per_exit(host) <= 1.01 * stock_cost
    assert host.json("pebsprobe host")["capabilities"]["pebs-adaptive"]["state"] == "no"

    host.load_kvm("ours", "adaptive_pebs=1 ept=0")
    assert bare.run(host, "offer")[0]["capabilities"] & 0x4FC0 == 0
    assert host.run(
        "cd /sys/module/kvm_intel/parameters; cat pebs_vmx pebsprobe_version adaptive_pebs"
    ).split() == ["1", "1", "N"]
    host.run("load-kvm ours '' pebsprobe_version=7", status=1)


@PROFILES
def test_50_rounds_leave_a_clean_log(boot_ours, profile):
    host = boot_ours(profile)
    for _ in range(50):
        host.load_kvm("ours", "adaptive_pebs=1")
        assert bare.sample(host, *counter(32), *enable(32), loads=10100)[0]["records"] == 30
    assert host.kernel_complaints() == ""


def run_selftests(host):
    results = {}
    for name in modules.SELFTESTS:
        output = host.run(f'/usr/bin/{name}; echo "exit status $?"')
        results[name] = re.findall(
            r"(?m)^(?:ok|not ok|exit status|\s+(?:x86_64|lib)/\S+:\d+:).*", output
        )
    return results


@PROFILES
def test_kvms_own_selftests_give_the_same_results(boot_ours, profile):
    programs = image.Archive()
    for name in modules.SELFTESTS:
        programs.copy(modules.selftests() / name, f"/usr/bin/{name}")
    host = boot_ours(profile, extra=programs)

    host.load_kvm("stock")
    stock = run_selftests(host)
    print(f"{profile}, stock: {stock}")
    assert stock["vmx_pmu_caps_test"][-1] == "exit status 0"
    host.load_kvm("ours")
    assert run_selftests(host) == stock


def test_a_nested_host_offers_no_pebs(boot_ours):
    host = boot_ours("icelake-sp")
    host.run(
        "mkdir /nested; cp -r /modules /nested; cd /nested; find . | cpio -o -H newc >/tmp/more"
    )
    host.run(
        "truncate -s $((($(stat -c %s /guest/initrd) + 3) / 4 * 4)) /guest/initrd; "
        "cat more >>/guest/initrd"
    )
    guest = host.start_qemu(RAW_QEMU)
    for name, format_ in (("stock", 4), ("ours", 0)):
        guest.run(f"load-kvm {name}")
        assert bare.run(guest, "offer")[0]["capabilities"] >> 8 & 15 == format_


def test_checkpatch_is_clean():
    checkpatch = [
        modules.debian() / "source/scripts/checkpatch.pl",
        "--no-tree",
        "--strict",
        "--no-signoff",
    ]
    run(*checkpatch, *modules.VPMU.glob("*/*.patch"))
    run(*checkpatch, "--file", *modules.VPMU.glob("kvm/**/*.[ch]"))
