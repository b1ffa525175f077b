# SPDX-License-Identifier: LGPL-2.1-or-later
"""What `pebsprobe setup` needs on the emulated host, with the modules as if already built."""

import stat

import image
import modules
from cache import kernel

RELEASE = kernel("6.12").release


def archive() -> image.Archive:
    files = image.Archive()
    files.copy_programs("/bin/bash", "/bin/kmod", "/usr/bin/cksum", "/usr/bin/flock")
    # busybox's shell would run its own modprobe.
    files.copy("/bin/dash", "/bin/sh")
    for name in ("depmod", "insmod", "modprobe", "rmmod"):
        files.add(f"/usr/sbin/{name}", b"/bin/kmod", stat.S_IFLNK | 0o777)
    files.copy_tree(kernel("6.12").modules, f"/lib/modules/{RELEASE}/kernel")
    files.copy_tree(modules.ours() / "modules", f"/usr/lib/pebsprobe-kvm/{RELEASE}")
    return files
