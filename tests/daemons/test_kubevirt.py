# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobe kubevirt, called as sidecar-shim calls it, for the VM of the shipped example."""

import json
import os
import re
import subprocess
import tempfile
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import yaml
from services import Pebsprobed
from support import (
    DAEMON,
    DATA,
    ICE_LAKE,
    NOBODY,
    ROOT,
    SCHEMAS,
    SKYLAKE,
    passes_schema,
    record_of,
    run,
    wait_until,
    with_facts,
)

DOMAIN = (DATA / "constructed-kubevirt-domain.xml").read_text().rstrip()
*_, EXAMPLE = yaml.safe_load_all((ROOT / "contrib/kubevirt/example.yaml").read_text())
NODE = Path("/run/pebsprobe/node.json")
ANNOTATION = "pebsprobe.org/requests"
SIDECARS = "hooks.kubevirt.io/hookSidecars"
QEMU = "{http://libvirt.org/schemas/domain/qemu/1.0}"
MIB = 2**20


def vmi(requests="pebs", spec=None, domain=None, status=None):
    instance = json.loads(json.dumps(EXAMPLE["spec"]["template"]))
    assert instance["metadata"]["annotations"][ANNOTATION] == "pebs"
    instance["metadata"]["annotations"][ANNOTATION] = requests
    instance["spec"] |= spec or {}
    instance["spec"]["domain"] |= domain or {}
    return json.dumps(instance | {"status": status or {"phase": "Scheduled"}})


def set_node(host=ICE_LAKE, age=0, **changes):
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    node = {"schema": 1, "boot": boot, "time": int(time.time()) - age}
    NODE.write_text(json.dumps(node | {"capture": json.loads(host.read_text())} | changes))


@pytest.fixture(autouse=True)
def node():
    NODE.parent.mkdir(exist_ok=True)
    set_node()


def hook(instance, xml=DOMAIN, **options):
    script = (ROOT / "contrib/kubevirt/onDefineDomain").read_text()
    return run("sh", "-c", script, "-", "--vmi", instance, "--domain", xml, **NOBODY, **options)


def refusal(instance, xml=DOMAIN):
    result = hook(instance, xml, status=1)
    assert result.stdout == ""
    return result.stderr


def gets_pebs(xml):
    root = ET.fromstring(xml)
    arguments = " ".join(node.get("value") for node in root.iter(f"{QEMU}arg"))
    paths = ["cpu[@migratable='off']", "features/pmu[@state='on']"]
    return "mem-lock=on" in arguments and all(root.find(path) is not None for path in paths)


def memory(guest="4Gi", added="0", **more):
    overhead = {"memLock": "Required", "addedOverhead": added}
    return {"memory": {"guest": guest, "reservedOverhead": overhead} | more}


def domain_of(mib, extra=""):
    return DOMAIN.replace("335544320", str(mib * MIB)).replace("<os>", f"{extra}<os>")


def lacking(instance, xml):
    told = refusal(instance, xml)
    assert "[kubevirt-pod-too-small]" in told and "reservedOverhead.addedOverhead" in told
    return int(re.search(r"it lacks (\d+)Mi", told)[1])


def through_kubevirts_types(xml):
    """Constructed: what is left after a domain is read into api.DomainSpec and written again."""
    root = ET.fromstring(xml)
    for path in (f"{QEMU}commandline", "metadata"):
        root.remove(root.find(path))
    root.find("cpu").attrib.pop("migratable")
    for node in root.find("cpu"):
        node.tag = node.tag.rpartition("}")[2]
    return ET.tostring(root, encoding="unicode")


class Launcher:
    """libvirt as in KubeVirt's pod: a session daemon with a finite limit that it cannot raise."""

    def __init__(self, home, limit):
        os.chown(home, 65534, 65534)
        self.environment = os.environ | {"HOME": home, "XDG_RUNTIME_DIR": home}
        self.environment["LIBVIRT_AUTOSTART"] = "0"
        settings = Path(home, ".config/libvirt/qemu.conf")
        run("mkdir", "-p", settings.parent, **NOBODY)
        settings.write_text('stdio_handler = "file"\nmax_core = 0\n')
        # Like KubeVirt's, it runs none of our hooks.
        command = ["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none /etc/libvirt; exec "$@"']
        command += ["-", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        if run("prlimit", f"--memlock={limit}", "true", status=None).returncode == 0:
            command[:0] = ["prlimit", f"--memlock={limit}"]
        else:
            # This machine's limit is lower, and stays. It binds libvirt, but QEMU must get past it.
            command += ["--inh-caps=+ipc_lock", "--ambient-caps=+ipc_lock"]
        self.process = subprocess.Popen([*command, DAEMON], env=self.environment)
        wait_until(lambda: self.virsh("list", status=None).returncode == 0)

    def virsh(self, *arguments, **options):
        command = ["virsh", "-q", "-c", "qemu:///session", *arguments]
        return run(*command, env=self.environment, **NOBODY, **options)

    def start(self, xml, **options):
        """There is no KVM here, so the guest is emulated."""
        xml = xml.replace('type="kvm"', 'type="qemu"').replace("host-passthrough", "maximum")
        file = Path(self.environment["HOME"], "domain.xml")
        file.write_text(xml)
        self.virsh("define", file)
        return self.virsh("start", "default_profiler", **options).stderr

    def qemu(self):
        return int(next(Path(self.environment["HOME"]).rglob("default_profiler.pid")).read_text())

    def stop(self):
        self.virsh("destroy", "default_profiler", status=None)
        self.process.terminate()
        self.process.wait()


# What KubeVirt sets for the smallest pod that is granted: the guest, its own overhead, and ours.
SMALLEST = memory("320Mi", "1852Mi")
SMALLEST_LIMIT = (320 + 268 + 1852) * MIB


@pytest.fixture
def launcher():
    with tempfile.TemporaryDirectory() as home:
        daemon = Launcher(home, SMALLEST_LIMIT)
        yield daemon
        daemon.stop()


def test_a_granted_vm_starts_under_kubevirts_limit(launcher):
    assert lacking(vmi(domain=memory("320Mi", "1851Mi")), DOMAIN) == 1
    locked = DOMAIN.replace("<os>", "<memoryBacking><locked/></memoryBacking><os>")
    assert "cannot limit locked memory" in launcher.start(locked, status=1)
    launcher.virsh("undefine", "default_profiler")

    launcher.start(hook(vmi(domain=SMALLEST)).stdout)
    process = Path(f"/proc/{launcher.qemu()}")
    assert re.search(r"Max locked memory +\d+ +\d+", (process / "limits").read_text())
    # This is the figure that Linux holds against the limit.
    locked_kib = int(re.search(r"VmLck:\s*(\d+)", (process / "status").read_text())[1])
    assert 320 * MIB < locked_kib * 1024 < SMALLEST_LIMIT


@pytest.mark.parametrize("requests", ["pebs", "pebs=optional", "pebs-mem=optional"])
def test_a_vm_whose_settings_were_dropped_later_does_not_start(launcher, requests):
    instance = vmi(requests, domain=SMALLEST)
    dropped = through_kubevirts_types(hook(instance).stdout)
    assert "unknown CPU feature: pebs" in launcher.start(dropped, status=1)
    launcher.virsh("undefine", "default_profiler")

    # KubeVirt itself does the same between its calls of the hook.
    again = hook(instance, dropped).stdout
    assert gets_pebs(again)
    launcher.start(again)


def test_the_example_gets_pebs():
    result = hook(vmi())
    assert gets_pebs(result.stdout) and 'freePageReporting="off"' in result.stdout
    assert "not-this-host" not in result.stderr and "pebsprobe-qemu" not in result.stderr
    assert "<uid>5eed0000-0000-4000-8000-000000000002</uid>" in result.stdout
    assert hook(vmi(), result.stdout).stdout == result.stdout
    record = ET.tostring(record_of(result.stdout), encoding="unicode")
    assert passes_schema(record, SCHEMAS / "record.rng")
    assert gets_pebs(hook(vmi(), domain_of(4096).replace(">1</vcpu>", ">8</vcpu>")).stdout)

    set_node(with_facts({"qemu.pebs": "1"}))
    assert hook(vmi()).stdout == result.stdout
    assert "KubeVirt runs its own QEMU" in refusal(vmi("pebs-migratable"))


@pytest.mark.parametrize(
    "instance",
    [
        "{}",
        "{ cut short",
        '{"metadata": {"name": "pebsprobe", "annotations": {"a": "pebsprobe"}}}',
        '{"metadata": {"labels": {"pebs": "yes", "example.com/pebsprobe-team": "a"}}}',
        '{"metadata": {"name": "pebs"}, "spec": {"domain": {"memory": {"guest": "much"}}}}',
    ],
)
def test_a_vm_without_the_annotation_passes_byte_for_byte(instance):
    NODE.unlink()
    for xml in (DOMAIN, "<not well-formed \r\n", DOMAIN.replace("</cpu>", "<pebs/></cpu>")):
        result = hook(instance, xml, input=b"")
        assert (result.stdout, result.stderr) == (xml.encode(), b"")


def test_only_a_current_capture_of_this_node_counts():
    for changes, words in (
        ({"age": 3600}, "[node-capture-stale]"),
        ({"age": -3600}, "in the future"),
        ({"boot": "another"}, "of another node"),
        ({"schema": 2}, "[node-capture-missing]"),
    ):
        set_node(**changes)
        assert words in refusal(vmi("pebs=optional"))
    NODE.write_text(ICE_LAKE.read_text())
    assert "[node-capture-missing]" in refusal(vmi())
    NODE.unlink()
    assert "[node-capture-missing]" in refusal(vmi())

    set_node(SKYLAKE)
    assert "[skylake-class]" in refusal(vmi())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_capture_as_an_editor_saves_it(encoding):
    NODE.write_bytes(f"{NODE.read_text()}\r\n".encode(encoding))
    assert gets_pebs(hook(vmi()).stdout)


def test_a_prediction_is_not_enough():
    capture = json.loads(ICE_LAKE.read_text())
    capture["facts"] = {k: v for k, v in capture["facts"].items() if not k.startswith("kvm.")}
    set_node(capture=capture)
    assert "[kvm-not-asked]" in refusal(vmi())


def test_the_lock_must_be_possible():
    plain = {"memory": {"guest": "4Gi"}}
    assert "memLock to Required, which takes KubeVirt 1.8" in refusal(vmi(domain=plain))
    assert "mem-lock" not in hook(vmi("pebs=optional", domain=plain)).stdout

    set_node(with_facts({"memory.total": hex(2**44)}))
    assert gets_pebs(hook(vmi(domain=memory("8Ti", "2Gi")), domain_of(2**23)).stdout)
    assert "Fix: Lower spec.domain.memory" in refusal(vmi(), domain_of(2**25))


@pytest.mark.parametrize(
    "devices",
    [
        {"gpus": [{"name": "a"}]},
        {"hostDevices": [{"name": "a"}]},
        {"interfaces": [{"masquerade": {}}, {"sriov": {}}]},
    ],
)
def test_vfio_leaves_no_room_for_the_lock(devices):
    assert "[kubevirt-vfio]" in refusal(vmi(domain={"devices": devices}))


def resources(request=None, limit=None, **more):
    named = {"requests": request, "limits": limit}
    return {"resources": {key: {"memory": size} for key, size in named.items() if size} | more}


HUGE = {"hugepages": {"pageSize": "2Mi"}}
ROOMY = {"maxGuest": "16Gi"}


# The figures are worked out by hand from KubeVirt's source, for a guest of 4096 MiB. KubeVirt's
# overhead is 268 MiB and 1/512 of an explicit request, and its own processes take 190 MiB.
@pytest.mark.parametrize(
    ("sizes", "settings", "extra", "mib"),
    [
        # The limit on locked memory must reach 4096 + 2048 + 72.
        ({}, {}, "", 1852),
        ({"maxGuest": "5Gi"}, {}, "", 828),
        ({}, resources("2Gi", "8Gi"), "", 3896),
        ({}, {"devices": {"autoattachGraphicsDevice": False}}, "", 1884),
        ({}, {}, "<iothreads>10</iothreads>", 2572),
        # The pod's memory must reach 4096 + 400 + 190.
        (ROOMY, {}, "", 322),
        (ROOMY, {"cpu": {"sockets": 2, "cores": 2}}, "", 298),
        (ROOMY, resources("2Gi"), "", 2366),
        (ROOMY, resources("2Gi", "4196Mi"), "", 218),
        (ROOMY, resources(None, "4.3G"), "", 318),
        (ROOMY, resources(None, "43e8"), "", 318),
        (ROOMY, resources(None, "4300000000000m"), "", 318),
        (ROOMY, resources(None, "4Gi", overcommitGuestOverhead=True), "", 322),
        (ROOMY, resources("4Gi", "8Gi") | {"cpu": {"dedicatedCpuPlacement": True}}, "", 314),
        (ROOMY | HUGE, {}, "<memoryBacking><hugepages/></memoryBacking>", 322),
    ],
)
def test_a_small_pod_is_told_exactly_what_it_lacks(sizes, settings, extra, mib):
    def instance(added):
        return vmi(domain=memory(added=f"{added}Mi", **sizes) | settings)

    xml = domain_of(4096, extra)
    assert lacking(instance(0), xml) == mib
    assert lacking(instance(mib - 1), xml) == 1
    assert gets_pebs(hook(instance(mib), xml).stdout)


def test_an_overcommitted_overhead_is_no_room():
    settings = memory(added="8Gi") | resources(overcommitGuestOverhead=True)
    assert "leave overcommitGuestOverhead off" in refusal(vmi(domain=settings), domain_of(4096))


@pytest.mark.parametrize("size", ["4GB", "-1Gi", "", "nan", "9Ei"])
def test_a_size_that_cannot_be_read(size):
    assert "/memory/guest is no size" in hook(vmi(domain=memory(size)), status=2).stderr


@pytest.mark.parametrize("other", ["before", "after", "binding"])
def test_ours_must_be_the_only_sidecar(other):
    def instance(requests):
        changed = json.loads(vmi(requests))
        annotations = changed["metadata"]["annotations"]
        [ours] = json.loads(annotations[SIDECARS])
        lists = {"before": [{"image": "a"}, ours], "after": [ours, {"image": "a"}]}
        annotations[SIDECARS] = json.dumps(lists.get(other, [ours]))
        if other == "binding":
            changed["spec"]["domain"]["devices"]["interfaces"] = [{"binding": {"name": "passt"}}]
        return json.dumps(changed)

    for requests in ("pebs", "lbr"):
        assert "[kubevirt-other-sidecar]" in refusal(instance(requests))
    # What counters need is kept by any sidecar.
    assert "granted" in hook(instance("counters")).stderr
    degraded = hook(instance("pebs=optional")).stdout
    assert '<pmu state="on"' in degraded and 'migratable="off"' not in degraded
    assert "pebsprobe:feature" not in degraded


@pytest.mark.parametrize("strategy", ["LiveMigrate", "LiveMigrateIfPossible"])
def test_eviction_must_not_migrate(strategy):
    spec = {"evictionStrategy": strategy}
    assert "Set spec.evictionStrategy to None" in refusal(vmi(spec=spec))
    degraded = hook(vmi("pebs=optional", spec)).stdout
    assert "kubevirt-evicts-live" in degraded and 'migratable="off"' not in degraded


def test_what_would_let_it_migrate_is_refused():
    moving = {"phase": "Running", "migrationState": {"targetNode": "b"}}
    assert "[live-migration]" in refusal(vmi(status=moving))
    clock = '<clock><timer name="tsc" frequency="2000000000"></timer></clock><features>'
    assert "Fix: Take invtsc out of" in refusal(vmi(), DOMAIN.replace("<features>", clock))


def test_a_request_is_never_dropped():
    assert "'true' is no capability" in hook(vmi("true"), status=2).stderr
    assert "is empty" in hook(vmi(""), status=2).stderr
    assert "is unknown" in hook(vmi().replace("/requests", "/request"), status=2).stderr
    assert "as JSON" in hook(vmi()[:-1], status=2).stderr
    assert "[kvm-no-adaptive]" in refusal(vmi("pebs, pebs-mem"))


@pytest.mark.parametrize(
    "key",
    [
        "pebsprobe.io/requests",
        "Pebsprobe.org/Requests",
        "pebsprobe/requests",
        "pebsprobe.org.requests",
        "pebs-probe.org/requests",
        "pebsprob.org/request",
        "requests.pebsprobe.org/pebs",
        "pebsprobe",
    ],
)
def test_a_near_miss_is_told(key):
    for kind in ("annotation", "label"):
        instance = json.dumps({"metadata": {f"{kind}s": {key: "pebs"}}})
        result = hook(instance, status=2)
        assert f"the {kind} {key} " in result.stderr and ANNOTATION in result.stderr


def test_a_request_in_the_wrong_place_is_told():
    assert "the label" in hook(vmi().replace('"annotations"', '"labels"'), status=2).stderr
    assert "is empty" in hook(vmi(None), status=2).stderr
    listed = json.dumps({"items": [json.loads(vmi())]})
    for text in ("vmi.json", "/tmp/vmi.json", "", yaml.dump(EXAMPLE), json.dumps(EXAMPLE), listed):
        assert "a VirtualMachineInstance itself" in hook(text, status=2).stderr


def test_the_daemon_keeps_the_capture_current(system_bus):
    NODE.unlink()
    daemon = Pebsprobed(f"--capture {NODE}")
    try:
        # The tests hide the real one from the daemon.
        daemon.path("/proc/sys/kernel/random").mkdir()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        daemon.path("/proc/sys/kernel/random/boot_id").write_text(boot)
        wait_until(lambda: boot.strip() in NODE.read_text())
        assert "node-capture" not in hook(vmi("pebs=optional")).stderr

        first = json.loads(NODE.read_text())["time"]
        wait_until(lambda: json.loads(NODE.read_text())["time"] > first)
    finally:
        daemon.stop()
