# SPDX-License-Identifier: LGPL-2.1-or-later
"""What sampling costs on the emulated host, where an instruction takes one tick of the TSC."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lab/harness"))

import costs  # noqa: E402
import image  # noqa: E402
import modules  # noqa: E402
from figures import write_cell  # noqa: E402
from machine import Host  # noqa: E402

LIMITS = {"a sample that interrupts": 7, "a task switch out and in": None}
ROWS = {
    "a sample that interrupts": "A PEBS sample that interrupts",
    "a task switch out and in": "A task switch out and back in, with PEBS running",
}


def write_row(what: str, bare: float, stock: float, ours: float) -> None:
    write_cell("performance.md", ROWS[what], "Host", f"{bare:,.0f}")
    for column, cost in (("Guest, stock KVM", stock), ("Guest, [our modules](kernel.md)", ours)):
        write_cell("performance.md", ROWS[what], column, f"{cost:,.0f} ({cost / bare:.1f} times)")


def compare(profile: str, folder: Path) -> None:
    host = Host(folder, profile, extra=modules.add_to(image.Archive()))
    try:
        columns = [
            costs.sample_and_switch(host),
            costs.in_guest(host, "stock")[:2],
            costs.in_guest(host, "ours", "full_pmu=1")[:2],
        ]
    finally:
        host.close()
    for (what, limit), bare, stock, ours in zip(LIMITS.items(), *columns, strict=True):
        missed = "  MISSED" if limit and ours / bare > limit else ""
        print(
            f"{profile + ', ' + what:44}{bare:8.0f}{stock:9.0f}{stock / bare:6.1f}"
            f"{ours:9.0f}{ours / bare:6.1f}{limit or '':>7}{missed}",
            flush=True,
        )
        if profile == "icelake-sp":
            write_row(what, bare, stock, ours)


print(f"{'instructions':44}{'host':>8}{'stock':>9}{'ratio':>6}{'ours':>9}{'ratio':>6}{'limit':>7}")
for name in ("icelake-sp", "sapphire-rapids"):
    with tempfile.TemporaryDirectory() as scratch:
        compare(name, Path(scratch))
