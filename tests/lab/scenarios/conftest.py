# SPDX-License-Identifier: LGPL-2.1-or-later
import image
import modules
import our_qemu
import pytest
from machine import Host
from moving import options_of


@pytest.fixture
def boot(tmp_path_factory):
    """Boots an emulated host and loads KVM there."""
    hosts = []

    def start(profile, kvm="stock", options="", **settings):
        hosts.append(Host(tmp_path_factory.mktemp(profile), profile, **settings))
        hosts[-1].load_kvm(kvm, options)
        return hosts[-1]

    yield start
    for host in hosts:
        host.close()


@pytest.fixture
def with_modules():
    """Adds our modules, and the leaky ones, to an archive."""
    return modules.add_to


@pytest.fixture
def boot_ours(boot, with_modules):
    """The same with our modules, and all that they can give."""

    def start(profile, extra=None, options="full_pmu=1", **settings):
        files = with_modules(extra or image.Archive())
        return boot(profile, "ours", options, extra=files, **settings)

    return start


@pytest.fixture
def boot_movable(boot, with_modules):
    """The same with our QEMU as well, and either KVM."""

    def start(kvm, profile="icelake-sp", extra=None, **settings):
        files = our_qemu.add_to(with_modules(extra or image.Archive()))
        return boot(profile, kvm, options_of(kvm), extra=files, **settings)

    return start
