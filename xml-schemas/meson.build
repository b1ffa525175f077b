# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('policy.rng', 'record.rng', 'report.rng', install_dir: datadir / 'pebsprobe/schemas')
install_data('org.pebsprobe.Probe1.xml', install_dir: datadir / 'dbus-1/interfaces')

# Compiled in, so that a policy is checked the same way wherever the program runs.
policy_schema = configuration_data()
policy_schema.set_quoted('POLICY_SCHEMA', fs.read('policy.rng').replace('\n', ' '))
configure_file(output: 'policy-schema.h', configuration: policy_schema)
includes = [includes, include_directories('.')]
