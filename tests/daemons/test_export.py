# SPDX-License-Identifier: LGPL-2.1-or-later
"""The exports, before the programs that really read them. There is no NFD here."""

import json
import os
import re
import subprocess
import urllib.request
from pathlib import Path

import pytest
from services import Pebsprobed
from support import (
    DATA,
    ICE_LAKE,
    ICE_LAKE_MODULES,
    NAMESPACE,
    POLICY,
    ROOT,
    SKYLAKE,
    TEST_DRIVER,
    domain,
    gets_pebs,
    pebsprobe,
    record_of,
    run,
    translate,
    virsh,
    wait_until,
    write_policy,
)

CONSUMERS = ROOT / "build/consumers/usr"
PROMTOOL = CONSUMERS / "bin/promtool"
SOURCES = pytest.mark.parametrize(
    "source", sorted(DATA.glob("*/*-*.*")), ids=lambda path: path.name
)


def export(kind, source=ICE_LAKE, *arguments, **options):
    return pebsprobe("export", kind, "--from", source, *arguments, **options).stdout


def altered(**facts):
    capture = json.loads(ICE_LAKE.read_text())
    capture["facts"] = {name: value for name, value in (capture["facts"] | facts).items() if value}
    Path("altered.json").write_text(json.dumps(capture))
    return "altered.json"


@SOURCES
def test_promtool_accepts_the_metrics(source):
    run(PROMTOOL, "check", "metrics", input=export("prometheus", source))


def test_the_alert_rules_fire_when_they_should():
    run(PROMTOOL, "test", "rules", DATA / "alerts-test.yml")
    alerts = re.findall(r"alert: (\w+)", (ROOT / "contrib/prometheus/alerts.yml").read_text())
    assert set(re.findall(r"alertname: (\w+)", (DATA / "alerts-test.yml").read_text())) == set(
        alerts
    )


def test_node_exporter_serves_the_file():
    export(
        "prometheus",
        altered(**{"kernel.release": '6.12"} 1\nforged{a="\\\033'}),
        "--output",
        "pebsprobe.prom",
    )
    flags = [
        "--web.listen-address=127.0.0.1:9100",
        "--collector.disable-defaults",
        "--collector.textfile",
        "--collector.textfile.directory=.",
    ]
    with subprocess.Popen([CONSUMERS / "bin/prometheus-node-exporter", *flags]) as exporter:
        try:
            wait_until(lambda: run("ss", "-Hltn", "sport = 9100").stdout)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            served = opener.open("http://127.0.0.1:9100/metrics").read().decode()
        finally:
            exporter.terminate()
    assert 'pebsprobe_capability{capability="pebs",state="yes"} 1' in served
    assert "node_textfile_scrape_error 0" in served and "\nforged" not in served


def nova_traits(source):
    Path("nova").mkdir(exist_ok=True)
    export("nova", source, "--output", "nova/pebsprobe.yaml")
    script = (
        "import json, nova.compute.provider_config as p\n"
        "print(json.dumps(p.get_provider_configs('nova')))"
    )
    loaded = run(
        "python3",
        "-Bc",
        script,
        env=os.environ | {"PYTHONPATH": str(CONSUMERS / "lib/python3/dist-packages")},
    )
    # Nova leaves out a provider that has nothing to add.
    providers = json.loads(loaded.stdout)
    return providers["$COMPUTE_NODE"]["traits"]["additional"] if providers else []


def nfd_labels(source):
    """By NFD's documented convention, with Kubernetes' rules for names and values."""
    lines = [line for line in export("nfd", source).splitlines() if not line.startswith("#")]
    for line in lines:
        assert re.fullmatch(r"feature\.node\.kubernetes\.io/[a-z][-a-z]{0,61}[a-z]=true", line)
    return [line.split("/")[1].removesuffix("=true") for line in lines]


def test_only_a_measured_yes_attracts_a_guest():
    assert nova_traits(ICE_LAKE) == ["CUSTOM_GUEST_COUNTERS", "CUSTOM_GUEST_PEBS"]
    assert nfd_labels(ICE_LAKE_MODULES) == [
        f"pebsprobe-guest-{name}" for name in ("counters", "pebs", "lbr")
    ]
    for source in (SKYLAKE, altered(**{"kvm_intel.ept": None})):
        assert "CUSTOM_GUEST_PEBS" not in nova_traits(source)
        assert "pebsprobe-guest-pebs" not in nfd_labels(source)

    predicted = altered(**{"kvm.cpuid.0x1": None, "kvm.msr.0x345": None})
    assert nova_traits(predicted) == nfd_labels(predicted) == []
    assert "pebsprobe-guest-pebs" in (ROOT / "contrib/kubevirt/example.yaml").read_text()


def test_a_failed_export_leaves_the_old_file():
    Path("small").mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=4k", "small", "small")
    try:
        Path("small/file").write_text("old")
        assert "No space" in pebsprobe("export", "nfd", "--output", "small/file", status=2).stderr
        assert os.listdir("small") == ["file"] and Path("small/file").read_text() == "old"
    finally:
        run("umount", "small")
    assert (
        "not a regular file" in pebsprobe("export", "nfd", "--output", "/dev/null", status=2).stderr
    )


def test_the_daemon_keeps_the_files_current(system_bus):
    metrics, labels = Path("live.prom").resolve(), Path("labels").resolve()
    daemon = Pebsprobed(f"--prometheus {metrics} --nfd {labels}")
    try:
        assert labels.read_text().startswith("#") and metrics.stat().st_mode & 0o777 == 0o644
        assert 'reason="kvm-pmu-disabled"' not in metrics.read_text()
        parameters = daemon.path("/sys/module/kvm/parameters")
        parameters.mkdir(parents=True)
        (parameters / "enable_pmu").write_text("N\n")
        wait_until(lambda: 'capability="counters",state="no"} 1' in metrics.read_text())
        labels.unlink()
        wait_until(labels.exists)
    finally:
        daemon.stop()


def nova_domain(flavor):
    metadata = f"""<metadata><nova:instance xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'>
        <nova:flavor name='{flavor}'><nova:vcpus>1</nova:vcpus></nova:flavor>
        </nova:instance></metadata>"""
    return domain(False, extra=metadata)


def test_a_flavor_opts_its_guests_in(test_driver):
    example = (ROOT / "contrib/openstack/policy.xml").read_text()
    dry_run = f"<dry-run capture='{ICE_LAKE_MODULES}'/>"
    POLICY.write_text(example.replace("</policy>", f"{dry_run}</policy>"))
    granted = test_driver.defineXML(nova_domain("m1.large.pebs")).XMLDesc()
    assert gets_pebs(granted) and "nova:flavor" in granted
    assert translate(granted, host=ICE_LAKE_MODULES).stdout == granted
    assert (
        "[skylake-class]" in translate(nova_domain("m1.large.pebs"), host=SKYLAKE, status=1).stderr
    )
    virsh("undefine", "guest", uri=TEST_DRIVER)

    for flavor in ("m1.large", "pebs.but-not-matched"):
        assert translate(nova_domain(flavor)).stdout == nova_domain(flavor)
    POLICY.write_text("<policy")
    assert NAMESPACE not in test_driver.defineXML(nova_domain("m1.large.pebs")).XMLDesc()


def test_a_repeated_element_is_refused_once_the_flavor_asks():
    def repeating(flavor):
        return nova_domain(flavor).replace("</metadata>", "</metadata><metadata/>")

    write_policy("<rule flavor='*.pebs' request='optional'/>")
    assert "[element-repeated]" in translate(repeating("m1.pebs"), status=1).stderr
    assert translate(repeating("pebs.unmatched")).stdout == repeating("pebs.unmatched")


def test_flavor_rules():
    write_policy("<rule flavor='*pebs*' request='optional' lbr='allow' leaks='allow'/>")
    assert record_of(translate(nova_domain("pebs"), host=SKYLAKE).stdout).get("tier") == "lbr"
    for rule in ("<rule request='require'/>", "<rule flavor='m1.*' request='require'/>"):
        write_policy(rule)
        assert "'pebs' in it" in translate(domain(), status=2).stderr


def test_the_output_file_stays_what_it_was():
    wanted = pebsprobe("export", "nfd").stdout
    Path("log").write_text("earlier\n")
    run("sh", "-c", "pebsprobe export nfd --output /dev/stdout >>log; echo later >>log")
    assert Path("log").read_text() == f"earlier\n{wanted}later\n"

    Path("folder").mkdir()
    Path("folder/link").symlink_to("target")
    pebsprobe("export", "nfd", "--output", "folder/link")
    assert Path("folder/link").is_symlink() and Path("folder/target").read_text() == wanted

    os.chown("folder/target", 65534, 65533)
    os.chmod("folder/target", 0o640)
    pebsprobe("export", "nfd", "--output", "folder/link")
    file = os.stat("folder/target")
    assert (file.st_uid, file.st_gid, file.st_mode & 0o777) == (65534, 65533, 0o640)
