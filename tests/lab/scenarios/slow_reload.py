# SPDX-License-Identifier: LGPL-2.1-or-later
import bare
import pytest
from bare import counter, enable


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_50_rounds_leave_a_clean_log(boot_ours, profile):
    host = boot_ours(profile)
    for _ in range(50):
        host.load_kvm("ours", "full_pmu=1")
        assert bare.sample(host, *counter(32), *enable(32), loads=10100)[0]["records"] == 30
    assert host.kernel_complaints() == ""
