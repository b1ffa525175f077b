# SPDX-License-Identifier: LGPL-2.1-or-later
executable('pebsprobed', 'evaluate.c', 'exports.c', 'interface.c', 'main.c', 'state.c',
           dependencies: [xml, libsystemd], install: true, install_dir: sbindir)

configure_file(input: 'pebsprobed.service.in', output: '@BASENAME@',
               configuration: {'SBINDIR': sbindir}, install_dir: unitdir)
install_data('org.pebsprobe.Probe1.service', install_dir: datadir / 'dbus-1/system-services')
install_data('org.pebsprobe.Probe1.conf', install_dir: datadir / 'dbus-1/system.d')
