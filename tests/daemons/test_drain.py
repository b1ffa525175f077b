# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which guests can move, and where."""

from pathlib import Path

import pytest
from support import (
    DATA,
    ICE_LAKE_MODULES,
    SKYLAKE,
    TEST_DRIVER,
    asking,
    domain,
    pebsprobe,
    pebsprobe_json,
    with_facts,
    write_policy,
)

SAPPHIRE_RAPIDS = DATA / "captures/emulated-sapphire-rapids-6.12.json"
PASSTHROUGH = "<cpu mode='host-passthrough'>"


def host(name, like=ICE_LAKE_MODULES):
    Path("fleet").mkdir(exist_ok=True)
    return with_facts({"hostname": name}, like, f"fleet/{name}.json")


def command(*arguments):
    return "domains", "-c", TEST_DRIVER, "--from", "fleet/here.json", *arguments


def places(*captures, status):
    guests = pebsprobe_json(*command("--drain", *captures), status=status)["guests"]
    return {
        guest["name"]: {each["name"]: each["reason"] or each["state"] for each in guest["hosts"]}
        for guest in guests
    }


@pytest.fixture(autouse=True)
def guests(test_driver):
    write_policy(capture=host("here"))
    host("twin")
    host("old", SKYLAKE)
    test_driver.defineXML(asking("counters=require", name="counting", cpu=PASSTHROUGH)).create()
    test_driver.defineXML(domain(name="off"))


def test_each_running_guest_is_held_against_each_other_host(test_driver):
    assert places("fleet", status=0) == {
        "counting": {"old": "other-cpu", "twin": "yes"},
        "test": {"old": "yes", "twin": "yes"},
    }
    test_driver.lookupByName("off").create()
    assert set(places("fleet", status=1)["off"].values()) == {"live-migration"}

    text = pebsprobe(*command("--drain", "fleet"), status=1).stdout
    rows = {line.split()[0]: line.split()[1:] for line in text.splitlines()[1:4]}
    assert rows["counting"] == ["twin", "other-cpu"] and rows["off"][0] == "NOWHERE"
    assert "off is held back from old, twin:" in text and "Fix:" in text
    assert text.endswith("2 of 3 running guests can move live.\n")


def test_the_table_says_which_guests_can_move():
    lines = pebsprobe(*command()).stdout.splitlines()
    column = lines[0].index("MOVES")
    moves = {line.split()[0]: line[column:].split()[0] for line in lines[1:4]}
    assert moves == {"counting": "yes", "off": "no", "test": "yes"}


def test_a_capture_that_cannot_be_read_is_named():
    Path("fleet/broken.json").write_text("{")
    result = pebsprobe(*command("--drain", "fleet"), status=2)
    assert "broken.json" in result.stderr and "twin" in result.stdout
    assert "another host" in pebsprobe(*command("--drain", "fleet/here.json"), status=2).stderr
    assert "usage" in pebsprobe(*command("--drain"), status=2).stderr
