# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's tables of results. With UPDATE_FIXTURES=1, each scenario writes its own cells."""

import fcntl
import os

from cache import ROOT
from machine import Host

COLUMNS = {
    "icelake-sp": "Ice Lake-SP",
    "sapphire-rapids": "Sapphire Rapids",
    "granite-rapids": "Granite Rapids",
    "diamond-rapids": "Diamond Rapids",
    "sierra-forest": "Sierra Forest",
    "skylake-sp": "Skylake-SP",
}


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def find_cell(lines: list[str], row: str, column: str) -> tuple[int, int]:
    header: list[str] = []
    for number, line in enumerate(lines):
        if line.startswith("|---"):
            header = cells(lines[number - 1])
        elif column in header and row in cells(line):
            return number, header.index(column)
    raise LookupError(f"no table has the row '{row}' and the column '{column}'")


def write_cell(page: str, row: str, column: str, text: str) -> str:
    """Returns what the page says afterwards."""
    updating = bool(os.environ.get("UPDATE_FIXTURES"))
    with open(ROOT / "docs" / page, "r+" if updating else "r", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        lines = file.read().split("\n")
        number, place = find_cell(lines, row, column)
        values = cells(lines[number])
        if updating:
            values[place] = text
            lines[number] = "|" + "".join(f" {value} |" if value else " |" for value in values)
            file.seek(0)
            file.write("\n".join(lines))
            file.truncate()
    return values[place]


def note(host: Host, row: str, text: str, page: str = "lab.md") -> None:
    """Prints a figure. The manual has those from Linux 6.12, where that knows the CPU."""
    print(f"{host.profile_name}: {row}: {text}")
    if host.linux.release.startswith("6.12.") or host.profile.arch_pebs:
        write_cell(page, row, COLUMNS[host.profile_name], text)
