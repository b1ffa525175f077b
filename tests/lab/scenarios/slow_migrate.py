# SPDX-License-Identifier: LGPL-2.1-or-later
from steps import PRECISE_LOADS, define, domain, record_split, set_policy, start

PEER = "'qemu+unix:///system?socket=/run/peer/libvirt-sock'"
LIVE_MOVE = f"virsh -q migrate --live guest {PEER} tcp://127.0.0.1"
FIXED_TSC = "<clock offset='utc'><timer name='tsc' frequency='{}'/></clock>"


def samples(guest):
    return record_split(guest, PRECISE_LOADS, 2003, 4).total()


def two_hosts(boot):
    host = boot("icelake-sp", libvirt=True)
    host.run("start-journald && start-libvirtd && virsh -q version && start-peer")
    return host


def test_only_an_offline_move_passes(boot):
    host = two_hosts(boot)
    define(host, domain())
    host.run(f"virsh -q migrate --offline --persistent --undefinesource guest {PEER}")
    guest = start(host, f"virsh -c {PEER}")
    assert samples(guest) > 190

    back = f"virsh -q -c {PEER} migrate --live guest qemu:///system tcp://127.0.0.1"
    for attempt in (back, f"virsh -q -c {PEER} save guest /tmp/saved"):
        assert "invtsc" in host.run(attempt, status=1)
    assert samples(guest) > 190
    assert guest.kernel_complaints() == ""


def test_a_guest_that_can_be_saved_is_never_restored_without_its_pebs(boot):
    host = two_hosts(boot)
    megahertz = host.run("dmesg | grep 'tsc: Detected' | tail -n 1").split("Detected")[1].split()[0]
    clock = FIXED_TSC.format(round(float(megahertz) * 1e6))
    set_policy(host, "<rule saving='allow'/>")
    assert "[guest-saveable]" in define(host, domain(extra=clock), status=1)

    # The last release let such a guest run. It is started here past the shim and the hook.
    host.write("guest.xml", domain())
    stored = host.run("pebsprobe translate guest.xml 2>/dev/null")
    host.run("mv /usr/sbin/pebsprobe-worker /tmp; mv /usr/sbin/pebsprobe-hook /tmp")
    define(host, stored.replace("<devices>", f"{clock}<devices>"))
    guest = start(host)
    host.run("mv /tmp/pebsprobe-worker /tmp/pebsprobe-hook /usr/sbin")

    assert "[live-migration]" in host.run(LIVE_MOVE, status=1)
    assert samples(guest) > 190

    host.run("virsh -q save guest /tmp/saved")
    assert "[restored-without-pebs-state]" in host.run("virsh -q restore /tmp/saved", status=1)

    # The way out that the reason names.
    host.run(
        "virsh save-image-dumpxml /tmp/saved | sed '/<metadata>/,/<.metadata>/d' >plain.xml && "
        "virsh -q restore /tmp/saved --xml plain.xml"
    )
    assert guest.run("echo alive") == "alive\n"
