# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest
from bare import DATA_CFG, LBR, counter, enable, sample, step
from isolation import (
    CHECKS,
    RECORD_BRANCHES,
    WAYS_TO_HOST_BRANCHES,
    no_host_data_in_any_record,
    read_branches,
)


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_a_hostile_guest_gets_nothing_of_the_hosts(boot_ours, profile):
    host = boot_ours(profile)
    for check in CHECKS:
        check(host)
    assert host.kernel_complaints() == ""

    # The same checks fail where adaptive PEBS is simply switched back on.
    host.load_kvm("leaky")
    with pytest.raises(AssertionError, match="host data in a record"):
        no_host_data_in_any_record(host)
    for check in CHECKS[1:]:
        with pytest.raises(AssertionError):
            check(host)
    assert "[kvm-adaptive-leak]" in host.run("pebsprobe check pebs", status=1)


def test_a_guest_reads_only_its_own_branches(boot_ours):
    host = boot_ours("icelake-sp", cpus=2)
    in_records = [step("write", DATA_CFG, LBR), *counter(0), *enable(0)]
    for way, steps in WAYS_TO_HOST_BRANCHES.items():
        records, lost = sample(host, *steps, *RECORD_BRANCHES, *in_records)
        assert (records["foreign"], records["branches"], lost) == (0, 32 * 100, []), way

    for options in ("adaptive_pebs=1", ""):
        host.load_kvm("ours", options)
        for way, steps in WAYS_TO_HOST_BRANCHES.items():
            assert read_branches(host, steps)[1] == [], way
        own, _ = read_branches(host, WAYS_TO_HOST_BRANCHES["a host event ran while the vCPU slept"])
        assert len(own) == 64
        assert "[kvm-lbr-leak]" not in host.run("pebsprobe host")
    assert host.kernel_complaints() == ""

    host.load_kvm("stock")
    for way, steps in WAYS_TO_HOST_BRANCHES.items():
        assert read_branches(host, steps)[1] != [], way
    assert "[kvm-lbr-leak]" in host.run("pebsprobe host")
