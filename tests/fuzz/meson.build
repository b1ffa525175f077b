# SPDX-License-Identifier: LGPL-2.1-or-later
fuzz_targets = static_library('fuzz-targets', 'targets.c', dependencies: [xml, protocol])
if get_option('fuzz')
  executable('fuzz', link_whole: fuzz_targets, dependencies: [xml, protocol],
             link_args: '-fsanitize=fuzzer')
endif
