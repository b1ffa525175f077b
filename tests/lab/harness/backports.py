# SPDX-License-Identifier: LGPL-2.1-or-later
"""The kernels of Debian 13's backports, and modules for them. They need Debian 13's tools."""

import shutil
from functools import cache
from pathlib import Path

from cache import ROOT, Kernel, cached, copy_kernel, copy_module, run
from image import Archive
from modules import JOBS, UNHIDE_ADAPTIVE, VPMU, check_is_clean, vpmu_digest
from symbols import symbol_versions

NEWEST = "7.3"
# The archive keeps only the image and the source package of these.
RETIRED = ["6.17", "6.18"]

PREPARE_RETIRED = """
    rm -rf /retired/$1; mkdir -p /retired/$1; cd /retired/$1
    image=$(apt-cache pkgnames linux-image-$1. | grep -- '-cloud-amd64$' | sort -V | tail -n 1)
    release=${image#linux-image-}
    apt-get -qq download $image
    dpkg -x *.deb image
    apt-get -qq source --download-only linux=$(dpkg-deb -f *.deb Version)
    mkdir source
    tar -C source -xf *.orig.tar.xz --strip-components=1 --exclude='*/asic_reg'
    cd source
    tar -xf ../*.debian.tar.xz
    grep '^[^#]' debian/patches/series | xargs -I{} patch -s -p1 -i debian/patches/{}
    cp ../image/boot/config-$release .config
    make -s KERNELRELEASE=$release olddefconfig modules_prepare
    rm ../*.*
"""
TOOLS_FOR_RETIRED = "bc bison flex gcc libdw-dev libelf-dev libssl-dev pahole python3"


def system(*words: str | Path) -> str:
    """Calls a function of the system tests. Whatever it writes to stderr is returned too."""
    script = 'source tests/system/common.sh; "$@" 2>&1'
    return run("bash", "-ec", script, "-", *words, cwd=ROOT).decode()


def in_root(script: str, *arguments: str) -> str:
    return system("in_root", root(), "sh", "-ec", script, "-", *arguments)


def make_root(path: Path) -> None:
    system("new_root", "trixie", path)
    system("add_source", path, "deb", "trixie-backports")


@cache
def root() -> Path:
    def build(folder: Path) -> None:
        new = folder / "root"
        make_root(new)
        release = system("newest_kernel", new, NEWEST).strip()
        packages = [f"linux-{part}-{release}" for part in ("headers", "binary", "modules")]
        tools = [f"linux-source-{NEWEST}", "make", "patch", "xz-utils"]
        system("install_in", new, "-t", "trixie-backports", *packages, *tools)
        # Or it would move on with linux-libc-dev, and no longer be this kernel's.
        system("in_root", new, "apt-mark", "hold", tools[0])

    return cached("debian-13", NEWEST, build) / "root"


@cache
def retired(series: str) -> str:
    """A folder in the root, with the unpacked image and a source tree that serves as headers."""

    def equip(_: Path) -> None:
        system("add_source", root(), "deb-src", "trixie-backports")
        system("install_in", root(), "-t", "trixie-backports", *TOOLS_FOR_RETIRED.split())

    cached("tools-for-retired", NEWEST, equip)
    cached(f"retired-{series}", NEWEST, lambda _: in_root(PREPARE_RETIRED, series))
    return f"retired/{series}"


@cache
def kernel(series: str = NEWEST) -> Kernel:
    image = root() if series == NEWEST else root() / retired(series) / "image"
    [modules] = (image / "usr/lib/modules").iterdir()

    def build(folder: Path) -> None:
        copy_kernel(next(image.glob("boot/vmlinuz-*"), modules / "vmlinuz"), modules, folder)
        if series in RETIRED:
            versions = symbol_versions(folder / "vmlinux", list(modules.rglob("kvm*.ko*")))
            (image.parent / "source/Module.symvers").write_text(versions)

    folder = cached(f"linux-{series}", modules.name, build)
    return Kernel(modules.name, folder / "vmlinux", folder / "modules")


def sources(series: str) -> tuple[str, str]:
    """Where the root has the source and the headers."""
    if series == NEWEST:
        return f"/usr/src/linux-source-{series}.tar.xz", f"/lib/modules/{kernel().release}/build"
    return f"/{retired(series)}/source", f"/{retired(series)}/source"


def build_ours(folder: Path, release: str, source: str, headers: str) -> None:
    work = root() / f"ours-{release}"
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(VPMU, work)
    command = f"/{work.name}/build --release {release} --source $1 --headers $2 /{work.name}"
    check_is_clean(in_root(f"MAKEFLAGS=KERNELRELEASE={release} {command}", source, headers))
    (folder / "modules").mkdir()
    for name in ("kvm.ko", "kvm-intel.ko"):
        copy_module(work / name, folder / "modules" / name)


@cache
def ours(series: str = NEWEST) -> Path:
    release = kernel(series).release
    return cached(
        f"kvm-ours-{series}",
        f"{release}-{vpmu_digest()}",
        lambda folder: build_ours(folder, release, *sources(series)),
    )


@cache
def leaky() -> Path:
    """As modules.leaky()."""

    def build(folder: Path) -> None:
        script = f"""
            rm -rf /leaky; mkdir /leaky; cd /leaky
            tar -xf $1 --strip-components=1 \
                linux-source-{NEWEST}/arch/x86/kvm linux-source-{NEWEST}/virt/kvm
            cd arch/x86/kvm
            sed -i 's|$(srctree)|/leaky|g' Makefile
            sed -i '{UNHIDE_ADAPTIVE}' vmx/vmx.c
            make -C $2 {JOBS} M=$PWD CONFIG_KVM_X86= \
                CONFIG_KVM_AMD= CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-g0 modules
        """
        in_root(script, *sources(NEWEST))
        copy_module(root() / "leaky/arch/x86/kvm/kvm-intel.ko", folder / "kvm-intel.ko")
        shutil.copy(kernel().modules / "kvm.ko", folder)

    return cached(f"kvm-leaky-{NEWEST}", kernel().release, build)


def qemu_source() -> Path:
    """The .dsc file of Debian 13's QEMU."""

    def build(folder: Path) -> None:
        system("add_source", root(), "deb-src", "trixie")
        in_root("rm -rf /qemu; mkdir /qemu; cd /qemu; apt-get -qq source --download-only qemu")
        shutil.copytree(root() / "qemu", folder, dirs_exist_ok=True)

    return next(cached("qemu-source", "trixie", build).glob("*.dsc"))


def add_to(archive: Archive, series: str = NEWEST) -> Archive:
    # A profile has the kernel's own work in it, so only like kernels can be compared.
    archive.copy(kernel(series).vmlinux, "/guest/vmlinux")
    archive.copy_tree(ours(series) / "modules", "/modules/ours")
    if series == NEWEST:
        archive.copy_tree(leaky(), "/modules/leaky")
    return archive
