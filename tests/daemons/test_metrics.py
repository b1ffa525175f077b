# SPDX-License-Identifier: LGPL-2.1-or-later
"""The metrics of domains, of doctor and of verify. The lab has those of lost samples."""

import re
import shutil
import time
from pathlib import Path

import pytest
from support import (
    ICE_LAKE_MODULES,
    NOBODY,
    ROOT,
    SKYLAKE,
    TEST_DRIVER,
    domain,
    pebsprobe,
    pebsprobe_json,
    run,
    write_policy,
)

LAST_VERIFY = Path("/var/lib/pebsprobe/last-verify")


def metrics(*arguments, **options):
    text = pebsprobe("export", "prometheus", *arguments, **options).stdout
    run(ROOT / "build/consumers/usr/bin/promtool", "check", "metrics", input=text)
    return {name: int(value) for name, value in re.findall(r"(?m)^pebsprobe_(.*) (\d+)$", text)}


@pytest.fixture(autouse=True)
def never_verified():
    shutil.rmtree(LAST_VERIFY.parent, ignore_errors=True)


def test_a_guest_that_would_be_refused_has_a_metric(test_driver):
    write_policy(capture=ICE_LAKE_MODULES)
    test_driver.defineXML(domain(name='a"b\\c')).create()
    label = r'{domain="a\"b\\c"}'

    here = metrics("-c", TEST_DRIVER, "--from", ICE_LAKE_MODULES)
    assert {name: value for name, value in here.items() if name.startswith("domain_")} == {
        f"domain_start_refused{label}": 0,
        f"domain_movable{label}": 0,
        f"domain_locked_bytes{label}": 432 << 20,
    }
    assert metrics("-c", TEST_DRIVER, "--from", SKYLAKE)[f"domain_start_refused{label}"] == 1


def test_the_pool_is_the_one_that_fleet_names():
    [host] = pebsprobe_json("fleet", SKYLAKE)["hosts"]
    assert metrics("--from", SKYLAKE)[f'pool_info{{pool="{host["pool_id"]}"}}'] == 1


def test_doctors_findings_are_metrics(libvirtd):
    write_policy("<rule pebs='maybe'/>")
    found = metrics()
    assert found["libvirt_up"] == found['doctor_check{check="policy",state="no"}'] == 1
    states = {"ok": "yes", "failed": "no", "unknown": "unknown"}
    for check in pebsprobe_json("doctor", status=1)["checks"]:
        assert found[f'doctor_check{{check="{check["id"]}",state="{states[check["result"]]}"}}']


def test_without_libvirt_the_rest_is_still_written():
    found = metrics()
    assert found["libvirt_up"] == 0 and "host_unsafe" in found


def test_roots_last_verify_is_kept():
    pebsprobe("verify", status=None, **NOBODY)
    assert not any(name.startswith("verify_") for name in metrics())

    started = int(time.time())
    state = pebsprobe_json("verify", status=None)["state"]
    found = metrics(**NOBODY)
    assert found[f'verify_result{{state="{state}"}}'] == 1 and found["verify_outdated"] == 0
    assert found["verify_timestamp_seconds"] >= started - 1

    LAST_VERIFY.write_text(LAST_VERIFY.read_text().replace("HOST=", "HOST=0"))
    assert metrics()["verify_outdated"] == 1
    assert "verify_outdated" not in metrics("--from", SKYLAKE)


def test_each_alert_is_about_a_metric_that_is_written(test_driver):
    pebsprobe("verify", status=None)
    texts = [
        pebsprobe("export", "prometheus", "-c", TEST_DRIVER, *more).stdout
        for more in ([], ["--from", SKYLAKE])
    ]
    written = set(re.findall(r"# TYPE (\w+)", "".join(texts)))
    used = set(re.findall(r"pebsprobe_\w+", (ROOT / "contrib/prometheus/alerts.yml").read_text()))
    # These take our KVM modules and our QEMU, and are checked along with those.
    assert used - written == {"pebsprobe_suppressed_entries", "pebsprobe_qemu_outdated"}
