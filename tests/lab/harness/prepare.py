# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fills the lab's cache ahead of time. A scenario builds whatever it finds missing there."""

import cache
import modules
import our_qemu

cache.emulator()
modules.ours()
modules.leaky()
our_qemu.folder()
cache.emulator(cpus=2)
