# SPDX-License-Identifier: LGPL-2.1-or-later
"""`demo` and `isolation` on the series between 6.12 and the newest, as host and as guest."""

from functools import partial

import backports
import pytest
from isolation import every_check_holds
from test_demo import test_adaptive_pebs_works_in_a_guest
from test_isolation import (
    test_a_guest_reads_only_its_own_branches,
    test_a_guest_traces_only_itself_and_into_its_own_memory,
)

__all__ = [
    "test_a_guest_reads_only_its_own_branches",
    "test_a_guest_traces_only_itself_and_into_its_own_memory",
    "test_adaptive_pebs_works_in_a_guest",
]


@pytest.fixture(params=backports.RETIRED)
def series(request):
    return request.param


@pytest.fixture
def boot(boot, series):
    # The emulated CPU has no IA32_PERF_CTL, which that driver of these kernels writes at boot.
    return partial(boot, linux=backports.kernel(series), kernel_options="intel_pstate=disable")


@pytest.fixture
def with_modules(series):
    return partial(backports.add_to, series=series)


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_a_hostile_guest_gets_nothing_of_the_hosts(boot_ours, profile):
    """Without the leaky module to compare with: under this perf it loses the records."""
    every_check_holds(boot_ours(profile))
