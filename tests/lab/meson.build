# SPDX-License-Identifier: LGPL-2.1-or-later
# Static, so that its addresses are fixed and it needs nothing in the guest.
executable('workload', 'workload.c', link_args: '-static')
