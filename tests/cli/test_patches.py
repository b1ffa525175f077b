# SPDX-License-Identifier: LGPL-2.1-or-later
"""The scripts that write and apply the patches for Linux and QEMU, on made-up trees."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FILLER = "".join(f"line {n}\n" for n in range(9))
SHARED = f"{FILLER}before\nshared();\nafter\n"
STOCK = {"1.0": f"{SHARED}{FILLER.upper()}old();\n", "2.0": f"{SHARED}other\nx\ny\nz\nnew();\n"}


def edit(text):
    return text.replace("();\n", "();\nhook\n")


def tree(folder, text):
    folder.mkdir()
    (folder / "file.c").write_text(text)
    return folder


@pytest.fixture
def patches(tmp_path):
    words = []
    for name, text in STOCK.items():
        stock, edited = tree(tmp_path / name, text), tree(tmp_path / f"{name}+", edit(text))
        words += ["--series", name, stock, edited]
    subprocess.run([ROOT / "contrib/split-patches", tmp_path, *words], check=True)
    return tmp_path


def apply(patches, series, text):
    shutil.rmtree(patches / "tree", ignore_errors=True)
    command = [ROOT / "src/vpmu/apply-patches", patches, series, tree(patches / "tree", text)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_shared_edit_stands_once_and_each_series_gets_all_of_its_own(patches):
    assert (patches / "hooks.patch").read_text().count("+hook") == 1
    for name, text in STOCK.items():
        assert (patches / f"{name}.patch").read_text().count("+hook") == 1
        assert apply(patches, name, text).returncode == 0
        assert (patches / "tree/file.c").read_text() == edit(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{STOCK['1.0']}shared();\nafter\n", "a hunk of hooks.patch fits in two places"),
        (STOCK["1.0"].replace("after", "changed"), "hooks.patch does not apply"),
        (STOCK["1.0"].replace("LINE 7", "changed"), "1.0.patch does not apply"),
    ],
)
def test_a_hunk_never_lands_in_a_place_that_is_in_doubt(patches, text, message):
    result = apply(patches, "1.0", text)
    assert result.returncode == 1 and message in result.stderr
