# SPDX-License-Identifier: LGPL-2.1-or-later
"""What `pebsprobe setup` needs on the emulated host, with the modules as if already built."""

import stat
from pathlib import Path

import image
from cache import Kernel


def archive(linux: Kernel, ours: Path) -> image.Archive:
    files = image.Archive()
    files.copy_programs("/bin/bash", "/bin/kmod", "/usr/bin/cksum", "/usr/bin/flock")
    # busybox's shell would run its own modprobe.
    files.copy("/bin/dash", "/bin/sh")
    for name in ("depmod", "insmod", "modprobe", "rmmod"):
        files.add(f"/usr/sbin/{name}", b"/bin/kmod", stat.S_IFLNK | 0o777)
    files.copy_tree(linux.modules, f"/lib/modules/{linux.release}/kernel")
    files.copy_tree(ours / "modules", f"/usr/lib/pebsprobe-kvm/{linux.release}")
    return files
