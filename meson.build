# SPDX-License-Identifier: LGPL-2.1-or-later
project(
  'pebsprobe', 'c',
  version: files('VERSION'),
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0.0',
  # libvirtd's AppArmor profile executes from /usr/sbin, and not from /usr/local.
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'prefix=/usr'],
)

if host_machine.system() != 'linux' or host_machine.cpu_family() != 'x86_64'
  error('pebsprobe is for Linux on x86-64')
endif

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wconversion', '-Wformat=2', '-Wimplicit-fallthrough', '-Wmissing-prototypes', '-Wshadow',
    '-Wstrict-prototypes', '-Wundef', '-Wvla', '-Wwrite-strings',
    # Tables leave trailing members zero on purpose.
    '-Wno-missing-field-initializers',
    '-fstack-protector-strong', '-fvisibility=hidden', '-ffunction-sections', '-fdata-sections',
  ),
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

json_c = dependency('json-c', version: '>= 0.14', include_type: 'system')
libxml2 = dependency('libxml-2.0', include_type: 'system')
libsystemd = dependency('libsystemd', include_type: 'system')
libkmod = dependency('libkmod', include_type: 'system')
libvirt = dependency('libvirt', include_type: 'system')

# Sanitizers cannot, and some distributions have no static libraries.
can_link_statically = get_option('b_sanitize') == 'none' and cc.links(
  '#include <json.h>\nint main(void) { return !json_object_new_object(); }',
  dependencies: json_c.partial_dependency(compile_args: true), args: ['-static', '-ljson-c'],
  name: 'static libc and json-c',
)

prefix = get_option('prefix')
bindir = prefix / get_option('bindir')
sbindir = prefix / get_option('sbindir')
datadir = prefix / get_option('datadir')
sysconfdir = prefix / get_option('sysconfdir')
moduledir = prefix / get_option('libdir') / 'pebsprobe'
unitdir = prefix / get_option('systemd_unit_dir')

paths = {
  'BINDIR': bindir,
  'SBINDIR': sbindir,
  'DAEMON_PATH': sbindir / 'pebsprobed',
  'POLICY_PATH': sysconfdir / 'pebsprobe/policy.xml',
  'HOOK_PATH': sbindir / 'pebsprobe-hook',
  'WORKER_PATH': sbindir / 'pebsprobe-worker',
  'NOTE_POOL_PATH': sbindir / 'pebsprobe-note-pool',
  'RENEW_PATH': sbindir / 'pebsprobe-renew',
  'LOADER_PATH': sbindir / 'pebsprobe-load-kvm',
  'SETUP_SCRIPTS': datadir / 'pebsprobe/setup',
  'SHIM_PATH': moduledir / 'libpebsprobe-define.so',
  'SELINUX_MODULE_PATH': datadir / 'pebsprobe/selinux/pebsprobe.cil',
}

config = configuration_data()
foreach name, path : paths
  config.set_quoted(name, path)
endforeach
foreach name, table : {'KVM': 'src/vpmu/series.tsv', 'QEMU': 'src/vpmu/qemu/series.tsv'}
  numbers = []
  rows = []
  foreach line : fs.read(table).strip().split('\n')
    if not line.startswith('#')
      cells = line.split('\t')
      numbers += cells[0]
      rows += '{ @0@, "@1@" }'.format(cells[0].replace('.', ', '), cells[-1])
    endif
  endforeach
  config.set_quoted(name + '_SERIES', ', '.join(numbers))
  config.set(name + '_SERIES_ROWS', ', '.join(rows))
endforeach
config.set_quoted('VERSION', meson.project_version())
config.set_quoted('MODULE_DIR_FROM_BINDIR',
  run_command('realpath', '-ms', '--relative-to', bindir, moduledir, check: true).stdout().strip())
configure_file(output: 'config.h', configuration: config)

includes = include_directories('.', 'src')

subdir('xml-schemas')
subdir('src')
subdir('daemon')
subdir('contrib')
subdir('docs')
subdir('tests')
