# SPDX-License-Identifier: LGPL-2.1-or-later
"""KVM as the lab needs it beside the stock one: ours, a leaky one, and KVM's own selftests."""

import os
import shutil
from functools import cache

from cache import ROOT, cached, copy_module, digest, kernel, run, unpack_packages

VPMU = ROOT / "src/vpmu"
SELFTESTS = ["pmu_counters_test", "pmu_event_filter_test", "vmx_pmu_caps_test"]
JOBS = f"-j{os.cpu_count()}"
UNHIDE_ADAPTIVE = "/perf_cap &= ~PERF_CAP_PEBS_BASELINE;/d"


@cache
def debian():
    """A folder with the parts of the source that are needed, and the headers."""
    release = kernel("6.12").release
    abi = release.removesuffix("-cloud-amd64")

    def build(folder):
        version = (
            run("apt-cache", "show", f"linux-image-{release}")
            .split(b"\nVersion: ")[1]
            .split()[0]
            .decode()
        )
        unpack_packages(
            folder,
            f"linux-source-6.12={version}",
            f"linux-headers-{release}",
            f"linux-headers-{abi}-common",
            f"linux-kbuild-{abi}",
        )
        (folder / f"usr/src/linux-headers-{release}/Makefile").write_text(
            f"include {folder}/usr/src/linux-headers-{abi}-common/Makefile\n"
        )
        (folder / "headers").symlink_to(f"usr/src/linux-headers-{release}")
        parts = [
            "Makefile",
            "arch/x86/kvm",
            "arch/x86/include/asm/kvm_host.h",
            "virt/kvm",
            "scripts",
            "tools",
        ]
        (folder / "source").mkdir()
        run(
            "tar",
            "-C",
            folder / "source",
            "--strip-components=1",
            "-xf",
            folder / "usr/src/linux-source-6.12.tar.xz",
            *(f"linux-source-6.12/{part}" for part in parts),
        )

    # That script has the list of the parts that it needs.
    return cached("linux-source", f"{release}-{digest(VPMU / 'build')}", build)


def vpmu_digest() -> str:
    files = (path for part in ("include", "kvm") for path in (VPMU / part).rglob("*"))
    scripts = (VPMU / name for name in ("abi.h", "apply-edits", "build", "hooks.edits"))
    return digest(*scripts, *sorted(path for path in files if path.is_file()))


def check_is_clean(log: str) -> None:
    """A macro that has changed its meaning may cause no more than a warning."""
    assert "warning:" not in log, log


@cache
def ours():
    def build(folder):
        options = ["--source", debian() / "source", "--headers", debian() / "headers"]
        command = [VPMU / "build", "--release", kernel("6.12").release, *options, folder]
        check_is_clean(run("sh", "-c", '"$@" 2>&1', "-", *command).decode())
        (folder / "modules").mkdir()
        for name in ("kvm.ko", "kvm-intel.ko"):
            copy_module(folder / name, folder / "modules" / name)

    return cached("kvm-ours", f"{kernel('6.12').release}-{vpmu_digest()}", build)


@cache
def leaky():
    """Stock, but for the one line that hides adaptive PEBS. It has CVE-2024-26992."""

    def build(folder):
        for part in ("arch/x86/kvm", "virt/kvm"):
            shutil.copytree(debian() / "source" / part, folder / part)
        kvm = folder / "arch/x86/kvm"
        run("sed", "-i", f"s|$(srctree)|{folder}|", kvm / "Makefile")
        run("sed", "-i", UNHIDE_ADAPTIVE, kvm / "vmx/vmx.c")
        run(
            "make",
            "-C",
            debian() / "headers",
            JOBS,
            f"M={kvm}",
            "CONFIG_KVM_X86=",
            "CONFIG_KVM_AMD=",
            "CONFIG_DEBUG_INFO_BTF_MODULES=",
            "KCFLAGS=-g0",
            "modules",
        )
        (folder / "modules").mkdir()
        copy_module(kvm / "kvm-intel.ko", folder / "modules/kvm-intel.ko")
        shutil.copy(kernel("6.12").modules / "kvm.ko", folder / "modules")

    return cached("kvm-leaky", kernel("6.12").release, build)


@cache
def selftests():
    def build(folder):
        tools = debian() / "source/tools"
        # The system's headers are those of an older kernel.
        for uapi, name in (("include/uapi", "linux"), ("arch/x86/include/uapi", "asm")):
            (folder / "include" / name).mkdir(parents=True)
            shutil.copy(tools / uapi / name / "kvm.h", folder / "include" / name)
        headers = f"KHDR_INCLUDES=-I{folder}/include"
        run(
            "make",
            "-C",
            tools / "testing/selftests/kvm",
            JOBS,
            f"OUTPUT={folder}",
            headers,
            "EXTRA_CFLAGS=-g0",
            *(f"{folder}/x86_64/{name}" for name in SELFTESTS),
        )

    return cached("kvm-selftests", kernel("6.12").release, build) / "x86_64"


def add_to(archive):
    """For the host: the modules under /modules/ours and /modules/leaky."""
    archive.copy_tree(ours() / "modules", "/modules/ours")
    archive.copy_tree(leaky() / "modules", "/modules/leaky")
    return archive
