# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of the CLI and of the daemons share."""

import json
import os
import shutil
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests/data"
PUBLIC_DATA = ROOT.parent / "shared/data"
ICE_LAKE = DATA / "captures/constructed-icelake-sp.json"
# With our modules, all switched off. Its LBR needs no hiding, for which the test driver has no XML.
ICE_LAKE_MODULES = DATA / "captures/constructed-icelake-sp-modules.json"
SKYLAKE = DATA / "captures/constructed-skylake-sp.json"
PREFIX = Path(shutil.which("pebsprobe")).parents[1]
SCHEMAS = PREFIX / "share/pebsprobe/schemas"
POLICY = Path("/etc/pebsprobe/policy.xml")
SANITIZED = b"libasan" in (PREFIX / "bin/pebsprobe").read_bytes()
HOOK = Path("/etc/libvirt/hooks/qemu.d/pebsprobe")
WORKER = Path("/usr/sbin/pebsprobe-worker")
NAMESPACE = "urn:pebsprobe:domain"
# tests/system/virtqemud has only that one.
DAEMON = "libvirtd" if Path("/usr/sbin/libvirtd").exists() else "virtqemud"
TEST_DRIVER = "test+unix:///default"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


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


def policy_option(rules):
    path = Path("policy.xml")
    path.write_text(f"<policy version='1'>{rules}</policy>")
    return "--policy", path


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


def in_a_guest(facts=None):
    """A capture from inside a guest that has PEBS."""
    eax, ebx, ecx, edx = json.loads(ICE_LAKE.read_text())["facts"]["cpuid.0x1"].split()
    hypervisor = {"cpuid.0x1": f"{eax} {ebx} {int(ecx, 16) | 1 << 31:#x} {edx}"}
    return with_facts(hypervisor | (facts or {}), name="guest.json")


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
