# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fills the lab's cache ahead of time. A scenario builds whatever it finds missing there."""

import cache
import modules

cache.emulator()
modules.ours()
modules.leaky()
cache.emulator(cpus=2)
