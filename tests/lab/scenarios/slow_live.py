# SPDX-License-Identifier: LGPL-2.1-or-later
"""The image for real hosts, booted from a disk through the BIOS."""

import json
import os
import re
import time

import live_image
from cache import ROOT, digest, run
from machine import PROFILES, cpu_seconds, start_emulator

FIXTURE = ROOT / "tests/data/captures/emulated-live-icelake-sp.json"
PATIENCE = 3600


def make_disk_that_was_not_unmounted(path):
    """Linux writes to such a disk even if it mounts it read-only."""
    run("mkfs.ext4", "-q", path, "16M")
    run("debugfs", "-w", "-R", "feature needs_recovery", path)


def boot_and_wait(folder):
    os.truncate(folder / "stick", 1 << 30)
    devices = """
ata0-master: type=disk, path=stick, mode=flat
ata0-slave: type=disk, path=disk, mode=flat
boot: disk
"""
    process = start_emulator(folder, PROFILES["icelake-sp"], devices)
    console = folder / "console"
    try:
        while not console.exists() or b"The run has ended" not in console.read_bytes():
            assert process.poll() is None and cpu_seconds(process) < PATIENCE, console.read_bytes()
            time.sleep(1)
    finally:
        process.kill()
        process.wait()
    return console.read_text(errors="replace")


def read_report(stick):
    partitions = json.loads(run("sfdisk", "--json", stick))["partitiontable"]["partitions"]
    [start] = [part["start"] for part in partitions if part["size"] == 16384]
    return run("mtype", "-i", f"{stick}@@{512 * start}", "::report.json").decode()


def test_the_image_leaves_a_report_on_its_stick_and_nothing_on_a_disk(tmp_path):
    live_image.build_image(tmp_path / "stick")
    make_disk_that_was_not_unmounted(tmp_path / "disk")
    untouched = digest(tmp_path / "disk")

    print(boot_and_wait(tmp_path))
    assert digest(tmp_path / "disk") == untouched
    text = re.sub(r'"origin": "recorded"', '"origin": "emulated"', read_report(tmp_path / "stick"))
    if os.environ.get("UPDATE_FIXTURES"):
        FIXTURE.write_text(text)

    report = json.loads(text)
    like = {name: set(run["guest"]["like_the_host"]) for name, run in report["runs"].items()}
    assert like["ours"] == like["mediated"] == set(report["recipes"])
    assert "record -g" not in like["stock"] and "stat, multiplexed" in like["stock"]
    for each in report["runs"].values():
        assert (each["verify"]["state"], each["log"]) == ("yes", "")
