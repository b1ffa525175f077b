# SPDX-License-Identifier: LGPL-2.1-or-later
# Static, so that their addresses are fixed and they need nothing in the guest.
foreach program : ['workload', 'bare-guest']
  executable(program, program + '.c', link_args: '-static')
endforeach
