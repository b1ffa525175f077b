# SPDX-License-Identifier: LGPL-2.1-or-later
"""The main scenarios of our modules with Linux 7 as the host and as the guest."""

from functools import partial

import backports
import pytest
from slow_life import test_a_guest_profiles_like_the_host, test_frequency_mode_in_long_bursts
from slow_parity import test_a_guest_profiles_as_the_host_does
from test_demo import test_adaptive_pebs_works_in_a_guest
from test_isolation import (
    test_a_guest_reads_only_its_own_branches,
    test_a_guest_traces_only_itself_and_into_its_own_memory,
    test_a_hostile_guest_gets_nothing_of_the_hosts,
)
from test_sharing import test_each_gets_the_hardware_back
from test_vcpu_state import test_the_pmu_is_what_the_guest_takes_it_for

__all__ = [
    "test_a_guest_profiles_as_the_host_does",
    "test_a_guest_profiles_like_the_host",
    "test_a_guest_reads_only_its_own_branches",
    "test_a_guest_traces_only_itself_and_into_its_own_memory",
    "test_a_hostile_guest_gets_nothing_of_the_hosts",
    "test_adaptive_pebs_works_in_a_guest",
    "test_each_gets_the_hardware_back",
    "test_frequency_mode_in_long_bursts",
    "test_the_pmu_is_what_the_guest_takes_it_for",
]


@pytest.fixture
def boot(boot):
    return partial(boot, linux=backports.kernel())


@pytest.fixture
def with_modules():
    return backports.add_to
