# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the integration tests share. They run as root inside contrib/sandbox."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
import xml.etree.ElementTree as ET
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
PUBLIC_DATA = ROOT.parent / "shared/data"
ICE_LAKE = DATA / "captures/constructed-icelake-sp.json"
# With our modules, all switched off. Its LBR needs no hiding, for which the test driver has no XML.
ICE_LAKE_MODULES = DATA / "captures/constructed-icelake-sp-modules.json"
SKYLAKE = DATA / "captures/constructed-skylake-sp.json"
SCHEMAS = Path("/usr/share/pebsprobe/schemas")
POLICY = Path("/etc/pebsprobe/policy.xml")
SANITIZED = b"libasan" in Path("/usr/bin/pebsprobe").read_bytes()
HOOK = Path("/etc/libvirt/hooks/qemu.d/pebsprobe")
WORKER = Path("/usr/sbin/pebsprobe-worker")
NAMESPACE = "urn:pebsprobe:domain"
# tests/system/virtqemud has only that one.
DAEMON = "libvirtd" if Path("/usr/sbin/libvirtd").exists() else "virtqemud"
TEST_DRIVER = "test+unix:///default"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def run(*command, status=0, input=None, **options):
    """Runs a command and checks its exit status, unless that is given as None."""
    result = subprocess.run(
        [str(word) for word in command],
        input="" if input is None else input,
        capture_output=True,
        text=not isinstance(input, bytes),
        timeout=300,
        **options,
    )
    assert status is None or result.returncode == status, (command, result.stdout, result.stderr)
    assert "Sanitizer" not in str(result.stderr) and "runtime error" not in str(result.stderr)
    return result


def pebsprobe(*arguments, **options):
    return run("pebsprobe", *arguments, **options)


def pebsprobe_json(*arguments, **options):
    return json.loads(pebsprobe(*arguments, "--json", **options).stdout)


def virsh(*arguments, uri="qemu:///system", **options):
    return run("virsh", "-q", "-c", uri, *arguments, **options)


def wait_until(condition):
    """Polls until the condition holds. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)
    return result


def write_policy(rules="", capture=None):
    dry_run = f"<dry-run capture='{capture}'/>" if capture else ""
    POLICY.write_text(f"<policy version='1'>{dry_run}{rules}</policy>")


def feature(policy):
    return f"<feature policy='{policy}' name='pebs'/>" if policy else "<feature name='pebs'/>"


def domain(policy="require", name="guest", kind="kvm", cpu="<cpu mode='host-model'>", extra=""):
    """A small domain. With policy=False it does not opt in."""
    request = "" if policy is False else f"\n    {feature(policy)}"
    return f"""<domain type='{kind}'>
  <name>{name}</name>
  <memory unit='MiB'>32</memory>
  <os><type arch='i686' machine='pc'>hvm</type></os>
  {cpu}{request}
  </cpu>{extra}
  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
</domain>
"""


def asking(requests, **options):
    """A domain with requests such as "pebs=require lbr=optional"."""
    features = "".join(
        "\n    <feature policy='{1}' name='{0}'/>".format(*word.split("="))
        for word in requests.split()
    )
    return domain(False, **options).replace("\n  </cpu>", f"{features}\n  </cpu>")


def with_facts(facts, host=ICE_LAKE, name="host.json"):
    """Writes a capture that differs from the given one in these facts."""
    capture = json.loads(host.read_text())
    capture["facts"] |= facts
    capture["origin"] = "constructed"
    Path(name).write_text(json.dumps(capture))
    return Path(name).resolve()


def tcg_domain(policy="optional", name="guest", **options):
    return domain(policy, name, "qemu", "<cpu mode='custom'><model>qemu64</model>", **options)


def translate(xml, *arguments, host=ICE_LAKE, **options):
    return pebsprobe("translate", "--from", host, *arguments, input=xml, **options)


def record_of(xml):
    return ET.fromstring(xml).find(f".//{{{NAMESPACE}}}record")


def pebs_policy(xml):
    """As the record has it."""
    return record_of(xml).find(f"{{{NAMESPACE}}}request[@name='pebs']").get("policy")


def gets_pebs(xml):
    """Whether the XML is that of the pebs tier, whatever its record claims."""
    root = ET.fromstring(xml)
    paths = ["cpu[@migratable='off']", "memoryBacking/locked", "features/pmu[@state='on']"]
    return all(root.find(path) is not None for path in paths)


def passes_schema(xml, schema):
    return (
        run("xmllint", "--noout", "--relaxng", schema, "-", input=xml, status=None).returncode == 0
    )


def journal(**fields):
    """The private journal's entries that have these fields."""
    run("journalctl", "--sync")
    matches = [f"{name}={value}" for name, value in fields.items()]
    lines = run("journalctl", "-q", "--all", "-o", "json", *matches).stdout.splitlines()
    return [json.loads(line) for line in lines]


class Pebsprobed:
    """The daemon, with a host name, a watchdog setting and KVM parameters that only it sees."""

    def __init__(self, options=""):
        self.log = Path("pebsprobed.log").resolve()
        self.notifications = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notifications.bind("")
        self.heard = []
        # The daemon would block on a full socket.
        threading.Thread(target=self.listen, daemon=True).start()
        script = f"""
            echo daemon-side >/proc/sys/kernel/hostname
            mount -t tmpfs none /sys/module
            mount -t tmpfs none /proc/sys/kernel
            WATCHDOG_USEC=400000 exec pebsprobed {options}
        """
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["unshare", "--mount", "--uts", "sh", "-ec", script],
                env=os.environ
                | {"NOTIFY_SOCKET": "@" + self.notifications.getsockname()[1:].decode()},
                stderr=log,
            )
        self.wait_for(b"READY=1")

    def listen(self):
        with self.notifications:
            while notification := self.notifications.recv(100):
                self.heard.append(notification)

    def wait_for(self, notification):
        wait_until(lambda: notification in self.heard)
        self.heard.remove(notification)

    def path(self, name):
        return Path(f"/proc/{self.process.pid}/root{name}")

    def stop(self):
        self.notifications.shutdown(socket.SHUT_RDWR)
        if self.process.poll() != -signal.SIGKILL:
            self.process.terminate()
            assert self.process.wait() == 0, self.log.read_text()


class Libvirtd:
    """A real libvirt daemon, with the environment that the installed drop-in would give it."""

    DROP_IN = Path(f"/usr/lib/systemd/system/{DAEMON}.service.d/pebsprobe.conf")

    def __init__(self):
        self.shim = self.DROP_IN.read_text().split("Environment=LD_PRELOAD=")[1].strip()
        self.process = None

    def start(self, preload=None):
        environment = os.environ | {
            "LD_PRELOAD": self.shim if preload is None else preload,
            # A sanitized shim brings its runtime into a program that was built without one.
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
        }
        self.process = subprocess.Popen([DAEMON], env=environment)
        wait_until(lambda: virsh("list", status=None).returncode == 0)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def restart(self, **options):
        self.stop()
        self.start(**options)
