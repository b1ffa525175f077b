# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest
from steps import PRECISE_LOADS, locked_mib, record_split, selftest, states

OPTIONS = "-enable-kvm -M q35 -cpu Icelake-Server,pmu=true,pebs=true"


def test_pebs_true_gives_a_guest_with_pebs(boot):
    host = boot("icelake-sp")
    assert "pebs" in host.run(f"qemu-system-x86_64 {OPTIONS} -display none -nodefaults", status=1)

    guest = host.start_qemu(OPTIONS, wrapper="pebsprobe qemu --")
    assert locked_mib(host) >= 320
    assert record_split(guest, PRECISE_LOADS, 2003, 20).total() > 950
    report = selftest(guest)
    assert states(report)["pebs"] == "yes"
    assert report["perf_record"] == "perf record -e cpu/event=0xd0,umask=0x81/pp"
    assert report["capabilities"]["pebs-adaptive"]["layer"] == "adaptive"


@pytest.mark.slow
def test_selftest_names_the_layer(boot):
    def layer(guest):
        return selftest(guest)["capabilities"]["pebs"]["layer"]

    host = boot("icelake-sp")
    guest = host.start_qemu("-enable-kvm -cpu host")
    assert layer(guest) == "format-0"
    assert "format 0" in selftest(guest)["operator_message"]
    guest.run("echo 3 >/proc/sys/kernel/perf_event_paranoid")
    assert layer(guest) == "permissions"
    host.stop_qemu()

    # What a kernel that is older than the CPU sees: PEBS on a model that it does not know.
    guest = host.start_qemu("-enable-kvm -cpu host,model=254")
    assert layer(guest) == "guest-kernel"
