# SPDX-License-Identifier: LGPL-2.1-or-later
"""KVM's own PMU selftests. One of them makes 2,000 VMs, so each case takes a quarter of an hour."""

import image
import modules
import pytest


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
    for name in reversed(modules.SELFTESTS):
        host.run(f"/usr/bin/{name}")
        print(f"{profile}, {switch}: {name} passes")
    assert host.kernel_complaints() == ""
