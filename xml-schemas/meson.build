# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('record.rng', 'report.rng', install_dir: datadir / 'pebsprobe/schemas')

templates = {'policy.rng': 'pebsprobe/schemas', 'org.pebsprobe.Probe1.xml': 'dbus-1/interfaces'}
foreach name, folder : templates
  custom_target(input: ['../src/model/capabilities.inc', name + '.in'], output: name,
                command: [find_program('expand.py'), '@INPUT@'], capture: true,
                install: true, install_dir: datadir / folder)
endforeach
