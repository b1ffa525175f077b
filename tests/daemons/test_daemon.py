# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobed on a real, private dbus-daemon."""

import json
import os
import signal
import subprocess
import xml.etree.ElementTree as ET
from functools import partial
from pathlib import Path

import dbus
import pytest
from support import (
    ICE_LAKE,
    NOBODY,
    POLICY,
    SKYLAKE,
    domain,
    gets_pebs,
    pebsprobe_json,
    run,
    tcg_domain,
    virsh,
    wait_until,
    write_policy,
)

NAME = "org.pebsprobe.Probe1"
OBJECT = "/org/pebsprobe/Probe1"
USERS = pytest.mark.parametrize("user", [{}, NOBODY], ids=["root", "nobody"])

pytestmark = pytest.mark.usefixtures("pebsprobed")


def call(*arguments, **options):
    output = run("busctl", "--json=short", "call", NAME, OBJECT, NAME, *arguments, **options).stdout
    return json.loads(output)["data"] if output else None


def get(name, **options):
    return json.loads(
        run("busctl", "-j", "get-property", NAME, OBJECT, NAME, name, **options).stdout
    )["data"]


def outcome():
    return json.loads(call("Evaluate", "s", domain())[0])["outcome"]


@pytest.fixture
def connection():
    """For what busctl cannot do: large arguments, error names, and calls that are left pending."""
    bus = dbus.SystemBus(private=True)
    yield bus
    bus.close()


def error_of(connection, method, argument):
    with pytest.raises(dbus.DBusException) as caught:
        connection.call_blocking(NAME, OBJECT, NAME, method, "s", [argument])
    return caught.value.get_dbus_name().removeprefix(f"{NAME}.Error.")


@USERS
def test_anyone_may_query(user):
    report = json.loads(call("GetReport", **user)[0])
    replayed = pebsprobe_json("--from", "-", input=call("GetCapture", **user)[0])
    assert report["capabilities"] == replayed["capabilities"]
    assert get("HostClass", **user) == report["host"]["class"]

    for name, answer in report["capabilities"].items():
        reasons = [list(reason.values()) for reason in answer["reasons"]]
        assert call("GetCapability", "s", name, **user) == [
            answer["state"],
            answer["basis"],
            reasons,
        ]
        assert get(name.title().replace("-", ""), **user) == answer["state"]


def test_only_root_may_refresh_or_own_the_name():
    write_policy(capture=ICE_LAKE)
    call("Refresh")
    assert outcome() == "granted"
    assert (
        "denied" in run("busctl", "call", NAME, OBJECT, NAME, "Refresh", status=1, **NOBODY).stderr
    )
    assert "Permission denied" in run("pebsprobed", status=1, **NOBODY).stderr


@USERS
def test_evaluate_decides_like_translate(user):
    write_policy(capture=ICE_LAKE)
    call("Refresh")
    decision, xml = call("Evaluate", "s", domain(), **user)
    assert json.loads(decision) | {"xml": xml} == pebsprobe_json("translate", input=domain())
    assert gets_pebs(xml)
    assert call("Evaluate", "s", domain(False), **user)[1] == domain(False)
    assert call("Evaluate", "s", domain("forbid"), **user)[1] == ""


def test_bad_input_gets_a_named_error(connection):
    assert error_of(connection, "GetCapability", "bogus") == "UnknownCapability"
    for xml in ("", domain()[:99], "<network/>", "<!DOCTYPE domain>" + domain()):
        assert error_of(connection, "Evaluate", xml) == "InvalidDomain"
    for xml in (domain() + " " * (17 << 20), "<domain>" + "<a/>" * 500000):
        assert error_of(connection, "Evaluate", xml) == "TooLarge"
    assert call("GetCapability", "s", "pebs-via-pt")[0] == "no"


def test_others_are_served_while_one_caller_floods(pebsprobed, connection):
    pid = pebsprobed.process.pid
    heavy = domain(False, extra="<a b='c'/>" * 190000)
    stalled = set()

    def stall_the_children():
        message = dbus.lowlevel.MethodCallMessage(NAME, OBJECT, NAME, "Evaluate")
        message.append(heavy)
        connection.send_message(message)
        connection.call_blocking(NAME, OBJECT, NAME, "GetReport", "", [])
        stalled.clear()
        for child in map(int, run("pgrep", "-P", pid, status=None).stdout.split()):
            run("kill", "-STOP", child, status=None)
            if "State:\tT" in run("cat", f"/proc/{child}/status", status=None).stdout:
                stalled.add(child)
        return len(stalled) == 4

    wait_until(stall_the_children)
    assert error_of(connection, "Evaluate", domain()) == "Busy"
    assert call("Evaluate", "s", domain(False), **NOBODY)[1] == domain(False)

    for child in stalled:
        os.kill(child, signal.SIGKILL)
    wait_until(lambda: not run("pgrep", "-P", pid, status=None).stdout)
    assert outcome() == "refused"


def test_changes_on_the_host_are_noticed_and_signalled(pebsprobed):
    monitor = subprocess.Popen(
        ["busctl", "-j", "--json=short", "monitor", NAME],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert "Monitoring" in monitor.stderr.readline()

    pebsprobed.path("/proc/sys/kernel/nmi_watchdog").write_text("1\n")
    wait_until(lambda: json.loads(call("GetCapture")[0])["facts"].get("nmi_watchdog") == "0x1")

    parameters = pebsprobed.path("/sys/module/kvm/parameters")
    parameters.mkdir(parents=True)
    (parameters / "enable_pmu").write_text("N\n")
    wait_until(lambda: json.loads(call("GetCapture")[0])["facts"].get("kvm.enable_pmu") == "0x0")
    assert get("Counters") == "no"

    POLICY.write_text("<policy")
    changed = {}
    while "PolicyError" not in changed:
        message = json.loads(monitor.stdout.readline())
        if message.get("member") == "PropertiesChanged":
            changed |= message["payload"]["data"][1]
    monitor.terminate()
    monitor.communicate()
    assert str(POLICY) in changed["PolicyError"]["data"]


def test_a_broken_policy_leaves_the_last_good_one_in_force(pebsprobed):
    write_policy("<rule unmet='degrade'/>", capture=SKYLAKE)
    wait_until(lambda: outcome() == "degraded")

    POLICY.write_text("<policy version='1'>\n<rule unmet='never'/></policy>")
    wait_until(lambda: f"{POLICY}:2" in get("PolicyError"))
    assert outcome() == "degraded"
    assert "last good policy" in pebsprobed.log.read_text()

    write_policy(capture=ICE_LAKE)
    pebsprobed.process.send_signal(signal.SIGHUP)
    pebsprobed.wait_for(b"READY=1")
    assert outcome() == "granted" and get("PolicyError") == ""


def test_it_feeds_the_watchdog_and_holds_no_device(pebsprobed):
    pebsprobed.wait_for(b"WATCHDOG=1")
    # The sandbox has neither device, so plain files take their places.
    devices = [Path("/dev/kvm"), Path("/dev/cpu/0/msr")]
    for device in devices:
        device.parent.mkdir(parents=True, exist_ok=True)
        device.write_bytes(bytes(4096))
    try:
        call("Refresh")
        assert json.loads(call("GetCapture")[0])["facts"]["msr.0x345"] == "0x0"
        held = [os.readlink(fd) for fd in Path(f"/proc/{pebsprobed.process.pid}/fd").iterdir()]
    finally:
        for device in devices:
            device.unlink()
    assert not [name for name in held if "kvm" in name or "msr" in name]


def test_the_cli_asks_the_daemon_when_it_cannot_ask_kvm(pebsprobed):
    assert pebsprobe_json("capture", **NOBODY)["facts"]["hostname"] == "daemon-side"
    assert pebsprobe_json(**NOBODY)["host"]["source"] == "live"
    pebsprobed.process.kill()
    pebsprobed.process.wait()
    assert pebsprobe_json("capture", **NOBODY)["facts"]["hostname"] == os.uname().nodename


def test_killing_the_daemon_changes_nothing_for_virsh(pebsprobed, libvirtd):
    Path("guest.xml").write_text(tcg_domain())
    before = virsh("define guest.xml; dumpxml guest; undefine guest").stdout
    pebsprobed.process.kill()
    pebsprobed.process.wait()
    after = virsh("define guest.xml; dumpxml guest; start guest").stdout
    assert "pebsprobe:record" in after
    assert before.split("</uuid>")[1] == after.split("</uuid>")[1]


def test_the_shipped_introspection_and_manual_match_the_daemon():
    def members(xml):
        interface = ET.fromstring(xml).find(f"interface[@name='{NAME}']")
        return {
            member.get("name"): ET.canonicalize(ET.tostring(member), strip_text=True)
            for member in interface
        }

    live = members(run("busctl", "introspect", "--xml-interface", NAME, OBJECT).stdout)
    assert live == members(Path(f"/usr/share/dbus-1/interfaces/{NAME}.xml").read_text())
    manual = Path(f"/usr/share/man/man5/{NAME}.5").read_text()
    by_rule = {name.title().replace("-", "") for name in pebsprobe_json("host")["capabilities"]}
    assert [name for name in by_rule ^ set(live) if name not in manual] == []


def test_the_sandbox_scores_2_0_or_less():
    run(
        "systemd-analyze",
        "security",
        "--offline=true",
        "--threshold=20",
        "/usr/lib/systemd/system/pebsprobed.service",
    )


def test_a_policy_that_is_no_file_is_reported():
    for make, complaint in ((os.mkfifo, "not a regular"), (partial(os.symlink, "gone"), "No such")):
        make(POLICY)
        wait_until(lambda complaint=complaint: complaint in get("PolicyError"))
        POLICY.unlink()
        wait_until(lambda: get("PolicyError") == "")

    os.mkfifo("capture")
    write_policy(capture=Path("capture").resolve())
    wait_until(lambda: "not a regular" in get("PolicyError"))
