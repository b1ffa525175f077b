# SPDX-License-Identifier: LGPL-2.1-or-later
"""Linux 7 from Debian 13's backports, and modules for it. Its headers need Debian 13's tools."""

import shutil
from functools import cache
from pathlib import Path

from cache import ROOT, Kernel, cached, copy_kernel, copy_module, run
from image import Archive
from modules import JOBS, UNHIDE_ADAPTIVE, VPMU, check_is_clean, vpmu_digest

SERIES = "7.3"


def system(*words: str | Path) -> str:
    """Calls a function of the system tests. Whatever it writes to stderr is returned too."""
    script = 'source tests/system/common.sh; "$@" 2>&1'
    return run("bash", "-ec", script, "-", *words, cwd=ROOT).decode()


@cache
def root() -> Path:
    def build(folder: Path) -> None:
        new = folder / "root"
        system("new_root", "trixie", new)
        system("add_source", new, "deb", "trixie-backports")
        release = system("newest_kernel", new, SERIES).strip()
        packages = [f"linux-{part}-{release}" for part in ("headers", "binary", "modules")]
        tools = [f"linux-source-{SERIES}", "make", "patch", "xz-utils"]
        system("install_in", new, "-t", "trixie-backports", *packages, *tools)

    return cached("debian-13", SERIES, build) / "root"


@cache
def kernel() -> Kernel:
    [modules] = (root() / "usr/lib/modules").iterdir()

    def build(folder: Path) -> None:
        copy_kernel(modules / "vmlinuz", modules, folder)

    folder = cached(f"linux-{SERIES}", modules.name, build)
    return Kernel(modules.name, folder / "vmlinux", folder / "modules")


@cache
def ours() -> Path:
    def build(folder: Path) -> None:
        shutil.rmtree(root() / "vpmu", ignore_errors=True)
        shutil.copytree(VPMU, root() / "vpmu")
        log = system("in_root", root(), "/vpmu/build", "--release", kernel().release, "/ours")
        check_is_clean(log)
        (folder / "modules").mkdir()
        for name in ("kvm.ko", "kvm-intel.ko"):
            copy_module(root() / "ours" / name, folder / "modules" / name)

    return cached(f"kvm-ours-{SERIES}", f"{kernel().release}-{vpmu_digest()}", build)


@cache
def leaky() -> Path:
    """As modules.leaky()."""

    def build(folder: Path) -> None:
        script = f"""
            rm -rf /leaky; mkdir /leaky; cd /leaky
            tar -xf /usr/src/linux-source-{SERIES}.tar.xz --strip-components=1 \
                linux-source-{SERIES}/arch/x86/kvm linux-source-{SERIES}/virt/kvm
            cd arch/x86/kvm
            sed -i 's|$(srctree)|/leaky|g' Makefile
            sed -i '{UNHIDE_ADAPTIVE}' vmx/vmx.c
            make -C /lib/modules/{kernel().release}/build {JOBS} M=$PWD CONFIG_KVM_X86= \
                CONFIG_KVM_AMD= CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-g0 modules
        """
        system("in_root", root(), "sh", "-ec", script)
        copy_module(root() / "leaky/arch/x86/kvm/kvm-intel.ko", folder / "kvm-intel.ko")
        shutil.copy(kernel().modules / "kvm.ko", folder)

    return cached(f"kvm-leaky-{SERIES}", kernel().release, build)


def qemu_source() -> Path:
    """The .dsc file of Debian 13's QEMU."""

    def build(folder: Path) -> None:
        system("add_source", root(), "deb-src", "trixie")
        script = "rm -rf /qemu; mkdir /qemu; cd /qemu; apt-get -qq source --download-only qemu"
        system("in_root", root(), "sh", "-ec", script)
        shutil.copytree(root() / "qemu", folder, dirs_exist_ok=True)

    return next(cached("qemu-source", "trixie", build).glob("*.dsc"))


def add_to(archive: Archive) -> Archive:
    # A profile has the kernel's own work in it, so only like kernels can be compared.
    archive.copy(kernel().vmlinux, "/guest/vmlinux")
    archive.copy_tree(ours() / "modules", "/modules/ours")
    archive.copy_tree(leaky(), "/modules/leaky")
    return archive
