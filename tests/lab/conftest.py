# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest
from machine import Host


@pytest.fixture
def boot(tmp_path_factory):
    """Boots an emulated host and loads KVM there."""
    hosts = []

    def start(profile, modules="stock", options="", **settings):
        hosts.append(Host(tmp_path_factory.mktemp(profile), profile, **settings))
        hosts[-1].load_kvm(modules, options)
        return hosts[-1]

    yield start
    for host in hosts:
        host.close()
