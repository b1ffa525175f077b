# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our changes fit each series of Linux and of QEMU that Debian has. No emulator runs."""

from functools import partial

import backports
import modules
import our_qemu
import pytest
from cache import run

BUILDS = {"6.12": modules.ours}
BUILDS |= {each: partial(backports.ours, each) for each in (*backports.RETIRED, backports.NEWEST)}


@pytest.mark.parametrize(
    "series",
    [
        pytest.param(each, marks=[pytest.mark.slow] if each in backports.RETIRED else [])
        for each in BUILDS
    ],
)
def test_the_modules_compile_without_a_warning(series):
    [intel] = BUILDS[series]().rglob("modules/kvm-intel.ko")
    assert f"vermagic={series}.".encode() in intel.read_bytes()
    assert b"parm=pebsprobe_version:" in intel.read_bytes()


def test_the_table_says_booted_of_only_those_that_the_lab_has():
    rows = [row.split("\t") for row in (modules.VPMU / "series.tsv").read_text().splitlines()[1:]]
    assert [row[0] for row in rows if row[-1] == "booted in the lab"] == list(BUILDS)


def test_the_changes_apply_to_each_qemu(tmp_path):
    run(our_qemu.SOURCE / "prepare-source", tmp_path)
    run("dpkg-source", "-x", "--no-copy", "--no-check", backports.qemu_source(), tmp_path / "13")
    run(our_qemu.SOURCE / "apply", tmp_path / "13")

    for tree in (tmp_path / "source", tmp_path / "13"):
        assert "kvm_pebs_put(" in (tree / "target/i386/kvm/kvm.c").read_text()
