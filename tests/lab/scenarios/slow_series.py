# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our changes fit each series of Linux and of QEMU. No emulator runs."""

import backports
import modules
import our_qemu
import pytest
from cache import run

ROWS = (modules.VPMU / "series.tsv").read_text().splitlines()
LINUX = [row.split("\t")[0] for row in ROWS if not row.startswith("#")]
BUILDS = {"6.12": modules.ours, backports.SERIES: backports.ours}


@pytest.mark.parametrize("series", LINUX)
def test_the_modules_compile_without_a_warning(series):
    [intel] = BUILDS[series]().rglob("modules/kvm-intel.ko")
    assert f"vermagic={series}.".encode() in intel.read_bytes()
    assert b"parm=pebsprobe_version:" in intel.read_bytes()


def test_each_series_has_a_row_and_a_short_patch():
    own = {file.stem: file for file in modules.VPMU.glob("patches/[0-9]*.patch")}
    assert sorted(own) == sorted(LINUX)
    assert max(len(file.read_text().splitlines()) for file in own.values()) <= 200


def test_the_changes_apply_to_each_qemu(tmp_path):
    run(our_qemu.SOURCE / "prepare-source", tmp_path)
    run("dpkg-source", "-x", "--no-copy", "--no-check", backports.qemu_source(), tmp_path / "13")
    run(our_qemu.SOURCE / "apply", tmp_path / "13")

    trees = [tmp_path / "source", tmp_path / "13"]
    assert {(tree / "VERSION").read_text().rpartition(".")[0] for tree in trees} == {
        file.stem for file in our_qemu.SOURCE.glob("patches/[0-9]*.patch")
    }
    for tree in trees:
        assert "kvm_pebs_put(" in (tree / "target/i386/kvm/kvm.c").read_text()
