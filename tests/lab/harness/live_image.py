# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds a bootable Debian that runs live_run.py on a real host. The lab's host is in its /lab."""

import secrets
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

import backports
import image
from backports import system
from cache import LAB, Kernel, cached, copy_kernel, run
from modules import vpmu_digest

LIVE = LAB / "live"
PACKAGES = "dhcpcd-base initramfs-tools kmod live-boot openssh-client python3-minimal zstd"
# live-boot mounts every disk in its search for the image, and even a read-only mount replays a
# journal. So the image can read no file system but these.
FILE_SYSTEMS = ["fat", "isofs", "nls", "overlayfs", "squashfs"]
NEEDLESS_DRIVERS = ["drivers/gpu", "drivers/md", "drivers/media", "drivers/net/wireless", "sound"]
NOT_PACKED = ["boot", "etc/apt", "etc/resolv.conf", "usr/share/doc", "var/cache", "var/lib/apt"]


def release() -> str:
    """The cloud kernel has no drivers for USB."""
    return backports.kernel().release.replace("-cloud", "")


@cache
def debian() -> Path:
    def build(folder: Path) -> None:
        root = folder / "root"
        backports.make_root(root)
        parts = [f"linux-{part}-{release()}" for part in ("binary", "modules")]
        system("install_in", root, "-t", "trixie-backports", *parts)
        system("install_in", root, *PACKAGES.split(), "libpython3-stdlib")

        modules = root / "usr/lib/modules" / release()
        shutil.copy(next(root.glob("boot/vmlinuz-*"), modules / "vmlinuz"), folder / "vmlinuz")
        copy_kernel(folder / "vmlinuz", modules, folder)
        others = [path for path in modules.glob("kernel/fs/*/") if path.name not in FILE_SYSTEMS]
        for path in [*others, *(modules / "kernel" / name for name in NEEDLESS_DRIVERS)]:
            shutil.rmtree(path)
        script = "depmod $0; mkinitramfs -o /initrd.img $0"
        system("in_root", root, "sh", "-ec", script, release())
        shutil.move(root / "initrd.img", folder)

    return cached("live", release(), build)


def our_modules() -> Path:
    def build(folder: Path) -> None:
        # Installed, these would add a second kernel to that root.
        unpack = "cd /tmp; apt-get -qq download $1; dpkg -x $1_*.deb $1; cp -a $1/usr/src /usr"
        backports.in_root(unpack, f"linux-headers-{release()}")
        source = backports.sources(backports.NEWEST)[0]
        backports.build_ours(folder, release(), source, f"/usr/src/linux-headers-{release()}")

    return cached("kvm-ours-live", f"{release()}-{vpmu_digest()}", build) / "modules"


def add_lab(root: Path) -> None:
    linux = Kernel(release(), debian() / "vmlinux", debian() / "modules")
    more = image.Archive()
    more.copy(linux.vmlinux, "/guest/vmlinux")
    more.copy_tree(linux.modules, "/modules/stock")
    more.copy_tree(our_modules(), "/modules/ours")
    (root / "lab").mkdir()
    for archive in (image.host(False), bytes(more)):
        run("cpio", "-idu", input=archive, cwd=root / "lab")

    harness = root / "opt/pebsprobe/tests/lab/harness"
    harness.mkdir(parents=True)
    for source in [*LAB.glob("harness/*.py"), LAB / "scenarios/recipes.py"]:
        shutil.copy(source, harness)
    shutil.copy(LIVE / "init", root)


def build_image(output: Path) -> None:
    with tempfile.TemporaryDirectory(dir=debian()) as name:
        root, tree, reports = (Path(name, part) for part in ("root", "tree", "reports"))
        run("cp", "-al", debian() / "root", root)
        add_lab(root)

        serial = secrets.token_hex(4).upper()
        (root / "etc/report-serial").write_text(f"{serial[:4]}-{serial[4:]}\n")
        run("mkfs.fat", "-C", "-n", "PEBSPROBE", "-i", serial, reports, 8192)

        (tree / "boot/grub").mkdir(parents=True)
        (tree / "live").mkdir()
        shutil.copy(LIVE / "grub.cfg", tree / "boot/grub")
        for part in ("vmlinuz", "initrd.img"):
            shutil.copy(debian() / part, tree / "live")
        packed = tree / "live/filesystem.squashfs"
        run("mksquashfs", root, packed, "-comp", "lz4", "-e", *NOT_PACKED)
        as_partition = ["-append_partition", "3", "0x0c", reports, "-appended_part_as_gpt"]
        run("grub-mkrescue", "-o", output, tree, *as_partition)


if __name__ == "__main__":
    build_image(Path(sys.argv[1]))
    print(f"Write {sys.argv[1]} to a USB stick, and boot it with Secure Boot off.")
