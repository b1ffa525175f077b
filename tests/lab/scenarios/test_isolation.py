# SPDX-License-Identifier: LGPL-2.1-or-later
import isolation_pt
import pytest
from bare import DATA_CFG, LBR, counter, enable, sample, step
from isolation import CHECKS, every_check_holds, no_host_data_in_any_record
from isolation_lbr import (
    architectural_lbr_stops_when_it_should,
    no_host_branches_appear,
    read_branches,
    recording,
    the_hosts_branches_are_unharmed,
    ways_to_host_branches,
)
from marks import on_profiles
from tracing import WITH_PT

PROFILES = on_profiles("icelake-sp", "sapphire-rapids", slow=["granite-rapids"])


@PROFILES
def test_a_hostile_guest_gets_nothing_of_the_hosts(boot_ours, profile):
    host = boot_ours(profile)
    every_check_holds(host)

    # The same checks fail where adaptive PEBS is simply switched back on.
    host.load_kvm("leaky")
    with pytest.raises(AssertionError, match="host data in a record"):
        no_host_data_in_any_record(host)
    for check in CHECKS[1:]:
        with pytest.raises(AssertionError):
            check(host)
    assert "[kvm-adaptive-leak]" in host.run("pebsprobe check pebs", status=1)


@PROFILES
def test_a_guest_reads_only_its_own_branches(boot_ours, profile):
    host = boot_ours(profile, cpus=2)
    ways = ways_to_host_branches(host)
    in_records = [step("write", DATA_CFG, LBR), *counter(0), *enable(0)]
    for way, steps in ways.items():
        records, lost = sample(host, *steps, *recording(host), *in_records)
        assert (records["foreign"], records["branches"]) == (0, 32 * 100), way
        # On a new thread the vCPU is without its LBRs until it next touches them.
        assert lost == (["lbr_withheld"] if "thread" in steps else []), way
    the_hosts_branches_are_unharmed(host)
    if host.profile.golden_cove:
        architectural_lbr_stops_when_it_should(host)

    for options in ("full_pmu=1", "arch_lbr=1" if host.profile.golden_cove else ""):
        host.load_kvm("ours", options)
        no_host_branches_appear(host)
        own, _ = read_branches(host, ways["a host event ran while the vCPU slept"])
        assert len(own) == 64
        assert "[kvm-lbr-leak]" not in host.run("pebsprobe check lbr")
    assert host.kernel_complaints() == ""

    if not host.profile.golden_cove:
        host.load_kvm("stock")
        for way, steps in ways.items():
            assert read_branches(host, steps)[1] != [], way
        assert "[kvm-lbr-leak]" in host.run("pebsprobe check lbr", status=1)


def test_a_guest_traces_only_itself_and_into_its_own_memory(boot_ours):
    host = boot_ours("sierra-forest", options=WITH_PT)
    for check in isolation_pt.CHECKS:
        check(host)
    assert host.json("pebsprobe verify")["state"] == "yes"
    assert host.kernel_complaints() == ""
