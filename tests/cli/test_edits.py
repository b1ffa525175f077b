# SPDX-License-Identifier: LGPL-2.1-or-later
"""The script that makes our edits to Linux and QEMU, on made-up trees."""

import subprocess
from pathlib import Path

import pytest

APPLY = Path(__file__).resolve().parents[2] / "src/vpmu/apply-edits"
EDITS = r"""# A comment.

@@ one.c
 before
+printf("%s\n", &hook);
 after

@@ two.c
-new();
+ours();
@@ or one.c
-old();
+ours();
@@ or one.c
 not needed
"""
HOOKED = 'before\nprintf("%s\\n", &hook);\nafter\n'


def apply(folder, files):
    (folder / "edits").write_text(EDITS)
    for name, text in files.items():
        (folder / name).write_text(text)
    result = subprocess.run([APPLY, folder / "edits", folder], capture_output=True, text=True)
    return result, {file.name: file.read_text() for file in folder.glob("*.c")}


@pytest.mark.parametrize(
    ("stock", "edited"),
    [
        (
            {"one.c": "before\nafter\nold();\n", "two.c": "new();\n"},
            {"one.c": f"{HOOKED}old();\n", "two.c": "ours();\n"},
        ),
        ({"one.c": "old();\nbefore\nafter\n"}, {"one.c": f"ours();\n{HOOKED}"}),
        ({"one.c": "before\nafter\nnot needed\n"}, {"one.c": f"{HOOKED}not needed\n"}),
    ],
)
def test_the_first_form_that_fits_is_used(tmp_path, stock, edited):
    result, files = apply(tmp_path, stock)
    assert (result.returncode, files) == (0, edited)


@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        ("before\nafter\nold();\nbefore\nafter\n", 3, "fits two places in one.c"),
        ("before\nchanged\nold();\n", 3, "does not fit"),
        ("before\nafter\nbold();\n", 8, "does not fit"),
        (f"{HOOKED}old();\n", 3, "does not fit"),
    ],
)
def test_an_edit_that_is_in_doubt_leaves_the_tree_as_it_was(tmp_path, text, line, why):
    result, files = apply(tmp_path, {"one.c": text})
    assert (result.returncode, files) == (1, {"one.c": text})
    assert f"at line {line} of" in result.stderr and why in result.stderr
