# SPDX-License-Identifier: LGPL-2.1-or-later
# Static, so that their addresses are fixed and they need nothing in the guest.
executable('bare-guest', 'bare-guest.c', 'host-events.c', dependencies: base, link_with: libcore,
           link_args: '-static')
executable('sampler', 'sampler.c', link_args: '-static')
executable('workload', 'workload.c', link_args: '-static')
executable('loads', 'loads.c', link_args: '-static')
executable('saved-field', 'saved-field.c', link_args: '-static')
executable('open-events', 'open-events.c', link_args: '-static')
executable('read-lbr', 'read-lbr.c', link_args: '-static')
# The scenario "tools" builds its own with clang. This one is for the compiler's warnings.
executable('branchy', 'branchy.c')
