# SPDX-License-Identifier: LGPL-2.1-or-later
"""The smallest build of our QEMU that runs the lab's guest."""

import shutil
from functools import cache
from pathlib import Path

import image
from cache import ROOT, cached, digest, run

SOURCE = ROOT / "src/vpmu/qemu"
PATH = "/usr/bin/qemu-system-x86_64-pebs"
OPTIONS = """
    --target-list=x86_64-softmmu --enable-kvm --disable-tcg --without-default-features
    --without-default-devices --with-devices-x86_64=lab --enable-fdt=system --disable-tools
    --disable-docs --disable-debug-info --enable-werror --disable-install-blobs -Doptimization=1
    --with-git-submodules=ignore --prefix=/usr --sysconfdir=/etc --localstatedir=/var
    --firmwarepath=/usr/share/qemu:/usr/share/seabios
"""


def stock_version() -> str:
    return run("dpkg-query", "-W", "-f", "${source:Version}", "qemu-system-x86").decode()


def key() -> str:
    sources = [SOURCE.parent / "abi.h", SOURCE / "hooks.edits", *sorted(SOURCE.glob("kvm/*"))]
    return f"{stock_version().partition(':')[2]}-{digest(*sources)}"


@cache
def folder() -> Path:
    """It has the binary, and QEMU's checkpatch.pl."""

    def build(folder: Path) -> None:
        source, objects = folder / "source", folder / "objects"
        run(SOURCE / "prepare-source", folder)
        (source / "configs/devices/x86_64-softmmu/lab.mak").write_text("CONFIG_I440FX=y\n")
        objects.mkdir()
        run(source / "configure", *OPTIONS.split(), cwd=objects)
        run("ninja", "qemu-system-x86_64", cwd=objects)
        run("strip", "-o", folder / "qemu", objects / "qemu-system-x86_64")
        shutil.copy(source / "scripts/checkpatch.pl", folder)
        shutil.rmtree(source)
        shutil.rmtree(objects)

    return cached("qemu", key(), build)


def add_to(archive: image.Archive) -> image.Archive:
    """As the package would install it."""
    archive.copy(folder() / "qemu", PATH)
    archive.copy_libraries_of(folder() / "qemu")
    archive.copy(image.PROGRAMS / "saved-field", "/usr/bin/saved-field")
    notes = {"pebs": 1, "outdated": 0, "version": stock_version(), "stock-version": stock_version()}
    for name, value in notes.items():
        archive.add(f"/var/lib/pebsprobe-qemu/{name}", f"{value}\n".encode())
    return archive
