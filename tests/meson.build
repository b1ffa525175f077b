# SPDX-License-Identifier: LGPL-2.1-or-later
cunit = dependency('cunit', required: get_option('tests'), include_type: 'system')
if cunit.found()
  subdir('unit')
  subdir('fuzz')
  subdir('bench')
  if can_link_statically
    subdir('lab/programs')
  endif
endif
