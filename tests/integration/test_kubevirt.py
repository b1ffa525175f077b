# SPDX-License-Identifier: LGPL-2.1-or-later
"""pebsprobe kubevirt, called as sidecar-shim calls it, for the VM of the shipped example."""

import json
import time
from pathlib import Path

import pytest
import yaml
from support import (
    DATA,
    ICE_LAKE,
    NOBODY,
    ROOT,
    SKYLAKE,
    Pebsprobed,
    gets_pebs,
    run,
    wait_until,
    with_facts,
)

DOMAIN = (DATA / "constructed-kubevirt-domain.xml").read_text().rstrip()
*_, EXAMPLE = yaml.safe_load_all((ROOT / "contrib/kubevirt/example.yaml").read_text())
NODE = Path("/run/pebsprobe/node.json")
ANNOTATION = "pebsprobe.org/requests"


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


def test_the_example_gets_pebs():
    result = hook(vmi())
    assert gets_pebs(result.stdout) and 'freePageReporting="off"' in result.stdout
    assert "not-this-host" not in result.stderr and "pebsprobe-qemu" not in result.stderr
    assert "<uid>5eed0000-0000-4000-8000-000000000002</uid>" in result.stdout
    assert hook(vmi(), result.stdout).stdout == result.stdout

    set_node(with_facts({"qemu.pebs": "1"}))
    assert hook(vmi()).stdout == result.stdout
    assert "KubeVirt runs its own QEMU" in refusal(vmi("pebs-migratable"))


@pytest.mark.parametrize(
    "instance",
    ["{}", "not JSON", '{"metadata": {"name": "pebsprobe", "annotations": {"a": "pebsprobe"}}}'],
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


def test_a_prediction_is_not_enough():
    capture = json.loads(ICE_LAKE.read_text())
    capture["facts"] = {k: v for k, v in capture["facts"].items() if not k.startswith("kvm.")}
    set_node(capture=capture)
    assert "[kvm-not-asked]" in refusal(vmi())


def test_the_lock_must_be_possible():
    plain = {"memory": {"guest": "4Gi"}}
    assert "reservedOverhead.memLock to Required" in refusal(vmi(domain=plain))
    assert "<locked" not in hook(vmi("pebs=optional", domain=plain)).stdout
    for other_way in (
        {"cpu": {"realtime": {}}},
        {"devices": {"gpus": [{"name": "a"}]}},
        {"devices": {"interfaces": [{"masquerade": {}}, {"sriov": {}}]}},
    ):
        assert gets_pebs(hook(vmi(domain=plain | other_way)).stdout)

    set_node(with_facts({"memory.total": hex(2**44)}))
    assert gets_pebs(hook(vmi(), DOMAIN.replace("335544320", str(2**43))).stdout)
    assert "Fix: Lower spec.domain.memory" in refusal(vmi(), DOMAIN.replace("335544320", str(2**45)))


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
