# SPDX-License-Identifier: LGPL-2.1-or-later
"""The root file systems of the emulated host and of its guest, as initramfs archives."""

import os
import re
import stat
from functools import cache
from pathlib import Path

from cache import LAB, ROOT, kernel, run

BUILD = ROOT / "build"
PROGRAMS = BUILD / "tests/lab/programs"
STAGE = BUILD / "stage"
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")

# The initcalls that are skipped take the emulator many seconds.
COMMAND_LINE = (
    "console=ttyS0,115200 quiet mitigations=off initcall_blacklist="
    "bpf_tcp_ca_kfunc_init,load_system_certificate_list,jent_mod_init,bpf_dummy_struct_ops_init,"
    "crypto_algapi_init"
)


class Archive:
    """A cpio archive in the "newc" format, with everything owned by root."""

    def __init__(self):
        self.entries = {}

    def add(self, name, data, mode=stat.S_IFREG | 0o755):
        name = Path(name)
        for parent in reversed(name.parents[:-1]):
            self.entries.setdefault(parent, (stat.S_IFDIR | 0o755, b""))
        self.entries[name] = (mode, data)

    def copy(self, source, name=None):
        self.add(name or source, Path(source).read_bytes())

    def copy_tree(self, source, name="/"):
        for path in sorted(source.rglob("*")):
            target = Path(name) / path.relative_to(source)
            if path.is_symlink():
                self.add(target, os.readlink(path).encode(), stat.S_IFLNK | 0o777)
            elif path.is_file():
                self.add(target, path.read_bytes(), path.stat().st_mode | 0o444)

    def copy_libraries_of(self, *programs):
        for library in set(re.findall(r"(/\S+) \(0x", run("ldd", *programs).decode())):
            self.copy(library)

    def copy_programs(self, *programs):
        for program in programs:
            self.copy(program)
        self.copy_libraries_of(*programs)

    def __bytes__(self):
        parts = []
        for inode, (name, (mode, data)) in enumerate(
            [*self.entries.items(), ("TRAILER!!!", (0, b""))]
        ):
            name = str(name).lstrip("/").encode() + b"\0"
            fields = (inode + 1, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name), 0)
            header = b"070701" + b"".join(b"%08x" % field for field in fields) + name
            parts += [header, bytes(-len(header) % 4), data, bytes(-len(data) % 4)]
        return b"".join(parts)


def common():
    archive = Archive()
    archive.copy("/bin/busybox")
    archive.copy_tree(LAB / "harness/root")
    archive.copy_programs("/usr/bin/perf")
    for program in ("bare-guest", "loads", "open-events", "sampler", "workload"):
        archive.copy(PROGRAMS / program, f"/usr/bin/{program}")
    archive.copy(next(STAGE.rglob("pebsprobe-selftest")), "/usr/bin/pebsprobe-selftest")
    return archive


@cache
def host(with_libvirt):
    """The product as staged, QEMU, and a Linux guest under /guest."""
    archive = common()
    archive.add("/guest/initrd", bytes(common()))
    archive.add("/guest/cmdline", COMMAND_LINE.encode())
    archive.copy(kernel("6.12").vmlinux, "/guest/vmlinux")

    archive.copy_programs(
        "/usr/bin/qemu-system-x86_64", LIBRARIES / "qemu/accel-tcg-x86_64.so", "/usr/bin/cpuid"
    )
    for firmware in (
        "seabios/bios.bin",
        "seabios/bios-256k.bin",
        "qemu/kvmvapic.bin",
        "qemu/linuxboot_dma.bin",
        "qemu/pvh.bin",
    ):
        archive.copy(f"/usr/share/{firmware}")

    archive.copy_tree(STAGE)
    archive.copy_libraries_of(STAGE / "usr/sbin/pebsprobed", *STAGE.rglob("pebsprobe-libvirt.so"))
    if with_libvirt:
        archive.copy_programs(
            "/usr/sbin/libvirtd",
            "/usr/bin/virsh",
            "/usr/lib/libvirt/libvirt_iohelper",
            "/usr/bin/unshare",
            "/lib/systemd/systemd-journald",
            "/usr/bin/journalctl",
            LIBRARIES / "libvirt/connection-driver/libvirt_driver_qemu.so",
        )
        archive.copy_tree(Path("/usr/share/libvirt/cpu_map"), "/usr/share/libvirt/cpu_map")
    return bytes(archive)
