# SPDX-License-Identifier: LGPL-2.1-or-later
"""Module.symvers for a kernel of which there is only the image."""

import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cache import run


def exported_by(vmlinux: Path) -> Iterator[tuple[str, int, str, str]]:
    """The name, the version, the kind and the namespace of each symbol."""
    data = vmlinux.read_bytes()
    rows = (line.split() for line in run("objdump", "-h", vmlinux).decode().splitlines())
    sections = {
        row[1]: range(int(row[5], 16), int(row[5], 16) + int(row[2], 16))
        for row in rows
        if len(row) == 7 and row[0].isdigit()
    }

    def text(field: int) -> str:
        """A field holds its distance to the text, and all these sections are in one segment."""
        start = field + struct.unpack_from("<i", data, field)[0]
        return data[start : data.index(0, start)].decode()

    for suffix in ("", "_gpl"):
        versions = sections.get(f"__kcrctab{suffix}")
        for index, entry in enumerate(sections[f"__ksymtab{suffix}"][::12]):
            version = struct.unpack_from("<I", data, versions[4 * index])[0] if versions else 0
            yield text(entry + 4), version, f"EXPORT_SYMBOL{suffix.upper()}", text(entry + 8)


def symbol_versions(vmlinux: Path, modules: list[Path]) -> str:
    """With what KVM's stock modules take from other modules."""
    lines = {
        name: f"{version:#010x}\t{name}\tvmlinux\t{kind}\t{namespace}\n"
        for name, version, kind, namespace in exported_by(vmlinux)
    }
    for module in modules:
        # A kernel without versions has modules without them.
        listed = subprocess.run(
            ["modprobe", "--dump-modversions", module], capture_output=True, text=True
        )
        versions = dict(reversed(line.split()) for line in listed.stdout.splitlines())
        with tempfile.NamedTemporaryFile() as plain:
            Path(plain.name).write_bytes(run("xz", "-dc", module))
            names = run("nm", "--undefined-only", "-j", plain.name).decode().split()
        for name in names:
            version = versions.get(name, "0x00000000")
            lines.setdefault(name, f"{version}\t{name}\tother\tEXPORT_SYMBOL_GPL\t\n")
    return "".join(lines.values())
