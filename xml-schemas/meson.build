# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('policy.rng', 'record.rng', 'report.rng', install_dir: datadir / 'pebsprobe/schemas')
install_data('org.pebsprobe.Probe1.xml', install_dir: datadir / 'dbus-1/interfaces')
