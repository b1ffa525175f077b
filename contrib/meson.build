# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('bash-completion/pebsprobe', install_dir: datadir / 'bash-completion/completions')
install_data('proxmox/pebsprobe-hookscript', install_dir: datadir / 'pebsprobe/proxmox')
install_data('kubevirt/node-capture.conf', install_dir: datadir / 'pebsprobe/kubevirt')
install_data('selinux/pebsprobe.cil', install_dir: datadir / 'pebsprobe/selinux')
install_data('prometheus/pebsprobe-metrics.timer', install_dir: unitdir)
configure_file(input: 'prometheus/pebsprobe-metrics.service.in', output: '@BASENAME@',
               configuration: paths, install_dir: unitdir)

# Built so that the compiler and the linter see it.
executable('capabilities', 'examples/capabilities.c', link_with: libpebsprobe,
           include_directories: '../include')
