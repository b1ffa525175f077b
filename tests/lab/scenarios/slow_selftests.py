# SPDX-License-Identifier: LGPL-2.1-or-later
"""KVM's own PMU selftests. One of them makes 2,000 VMs, so each case takes a quarter of an hour."""

import image
import modules
import pytest


def check_only_lbr_tos_is_missed(output):
    """The test takes every LBR to have that register, and an architectural one has none."""
    failed = [line.split()[-1] for line in output.splitlines() if line.startswith("not ok")]
    assert failed == ["vmx_pmu_caps.lbr_perf_capabilities"]
    assert "KVM_SET_MSRS failed on MSR_LBR_TOS" in output


@pytest.mark.parametrize("switch", ["full_pmu=1", "full_pmu=0"], ids=["on", "off"])
@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_kvms_own_selftests_pass(boot, profile, switch):
    programs = modules.add_to(image.Archive())
    for name in modules.SELFTESTS:
        programs.copy(modules.selftests() / name, f"/usr/bin/{name}")
    host = boot(profile, "ours", switch, extra=programs, patience=3600)

    # The kernel patches its code for the first VM and the first event, which is slow here.
    host.run("qemu-system-x86_64 -enable-kvm -S -nodefaults -display none -m 16 -daemonize")
    host.run("echo 1 >/proc/sys/kernel/printk; perf stat -e dummy sleep 100000 &")
    architectural_lbr = host.profile.golden_cove and switch == "full_pmu=1"
    for name in reversed(modules.SELFTESTS):
        if architectural_lbr and name == "vmx_pmu_caps_test":
            check_only_lbr_tos_is_missed(host.run(f"/usr/bin/{name}", status=1))
        else:
            host.run(f"/usr/bin/{name}")
    assert host.kernel_complaints() == ""
