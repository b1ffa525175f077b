# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches and builds what the lab needs from Debian, once, outside the tree."""

import fcntl
import hashlib
import os
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LAB = Path(__file__).resolve().parents[1]
ROOT = LAB.parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pebsprobe/lab"

# Bochs 3.0 is in Debian 13.
BOCHS_SOURCE = "pool/main/b/bochs/bochs_3.0+dfsg.orig.tar.xz"
BOCHS_SHA256 = "78f6c73d4a6472d5130a87ab9dc306d02c7c71ed8e25b3a8ef642e2a7acd282b"
BOCHS_OPTIONS = """
    --with-nogui --enable-x86-64 --enable-cpu-level=6 --enable-vmx=2 --enable-avx --enable-evex
    --enable-amx --enable-cet --enable-uintr --enable-pci --enable-fast-function-calls
    --enable-repeat-speedups --disable-handlers-chaining --disable-docbook --disable-plugins
    --disable-readline --disable-stats --disable-show-ips CFLAGS=-O2 CXXFLAGS=-O2
"""


def run(*command, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, **options)
    if result.returncode:
        raise RuntimeError(
            f"{command} failed:\n{(result.stdout + result.stderr)[-4000:].decode(errors='replace')}"
        )
    return result.stdout


def digest(*paths):
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def cached(kind, key, build):
    """The folder that build() fills. It replaces any other of its kind."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = CACHE / f"{kind}@{key}"
    with open(CACHE / f"{kind}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            for stale in CACHE.glob(f"{kind}@*"):
                shutil.rmtree(stale)
            folder.mkdir()
            build(folder)
            (folder / "complete").touch()
    return folder


def fetch_bochs(folder):
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").decode()
    url = mirrors.split()[0] + BOCHS_SOURCE
    run(
        "/usr/lib/apt/apt-helper",
        "download-file",
        url,
        folder / "source.tar.xz",
        f"SHA256:{BOCHS_SHA256}",
    )


@cache
def emulator(cpus: int = 1) -> Path:
    """A folder with Bochs, its source, and the boot sector. The build for two CPUs is slower."""
    smp = ["--enable-smp"] if cpus > 1 else []
    sources = sorted((LAB / "emulator").iterdir())

    def build(folder):
        archive = cached("bochs-source", BOCHS_SHA256[:12], fetch_bochs) / "source.tar.xz"
        run("tar", "-C", folder, "--strip-components=1", "-xf", archive)
        for source in sources:
            if source.suffix == ".patch":
                run("patch", "-p1", "-i", source, cwd=folder)
            else:
                shutil.copy(source, folder / "cpu")
        run("./configure", *BOCHS_OPTIONS.split(), *smp, cwd=folder)
        run("make", f"-j{os.cpu_count()}", "bochs", cwd=folder)
        run("gcc", "-m32", "-c", "cpu/boot.S", cwd=folder)
        run(
            "ld",
            "-m",
            "elf_i386",
            "-Ttext",
            "0x7c00",
            "--oformat",
            "binary",
            "boot.o",
            "-o",
            "boot",
            cwd=folder,
        )

    return cached("bochs-smp" if smp else "bochs", digest(*sources), build)


def unpack_packages(folder, *packages):
    run("apt-get", "download", *packages, cwd=folder)
    for archive in folder.glob("*.deb"):
        run("dpkg", "-x", archive, folder)
        archive.unlink()


def extract_vmlinux(image):
    offset, size = struct.unpack_from("<II", image, 0x248)
    offset += (image[0x1F1] + 1) * 512
    tool = {0x28: "zstd", 0xFD: "xz", 0x02: "lz4"}[image[offset]]
    return run(tool, "-dc", input=image[offset : offset + size - 4])


def copy_module(source, target):
    """Without its signature, debug data and local symbols, which the emulator takes long over."""
    target.write_bytes(run("xz", "-dcf", source))
    run("objcopy", "--strip-unneeded", "-R", ".BTF", target)


@dataclass(frozen=True)
class Kernel:
    release: str
    vmlinux: Path
    modules: Path  # of KVM


def copy_kernel(vmlinuz: Path, modules: Path, folder: Path) -> None:
    (folder / "vmlinux").write_bytes(extract_vmlinux(vmlinuz.read_bytes()))
    (folder / "modules").mkdir()
    for name in ("irqbypass", "kvm", "kvm-intel", "msr"):
        for source in modules.rglob(f"{name}.ko*"):
            copy_module(source, folder / f"modules/{name}.ko")


@cache
def kernel(series):
    """Debian's current cloud kernel of the 6.12 or the 6.1 series."""
    meta = {"6.12": "linux-image-6.12-cloud-amd64", "6.1": "linux-image-cloud-amd64"}[series]
    if not run("apt-cache", "policy", meta):
        raise RuntimeError(f"apt does not know {meta}. Add bookworm-security to its sources.")
    release = re.search(
        r"Depends: linux-image-(\S+)",
        run("apt-cache", "depends", meta, env={"LC_ALL": "C"}).decode(),
    )[1]

    def build(folder):
        package = folder / "package"
        package.mkdir()
        unpack_packages(package, f"linux-image-{release}")
        copy_kernel(package / f"boot/vmlinuz-{release}", package, folder)
        shutil.rmtree(package)

    folder = cached(f"linux-{series}", release, build)
    return Kernel(release, folder / "vmlinux", folder / "modules")


@cache
def vmlinuz() -> Path:
    """Of Linux 6.12, for a guest that suspends: at a wake-up QEMU loads a vmlinux over itself."""
    release = kernel("6.12").release

    def build(folder: Path) -> None:
        package = folder / "package"
        package.mkdir()
        unpack_packages(package, f"linux-image-{release}")
        shutil.copy(package / f"boot/vmlinuz-{release}", folder / "vmlinuz")
        shutil.rmtree(package)

    return cached("vmlinuz", release, build) / "vmlinuz"
