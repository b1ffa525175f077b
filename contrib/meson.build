# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('bash-completion/pebsprobe', install_dir: datadir / 'bash-completion/completions')

# Built so that the compiler and the linter see it.
executable('capabilities', 'examples/capabilities.c', link_with: libpebsprobe,
           include_directories: '../include')
