# SPDX-License-Identifier: LGPL-2.1-or-later
# Needs only libc.
base_sources = files(
  'base/buffer.c', 'base/confine.c', 'base/diff.c', 'base/encoding.c', 'base/error.c',
  'base/file.c', 'base/pattern.c', 'base/process.c', 'base/shell.c', 'base/stamp.c', 'base/text.c',
  'model/capability.c', 'model/outcome.c', 'model/reason.c', 'model/state.c',
)

# Adds json-c.
core_sources = files(
  'base/json.c',
  'capability/counters.c', 'capability/cure.c', 'capability/definition.c', 'capability/findings.c',
  'capability/frontend.c', 'capability/lbr.c', 'capability/offcore.c', 'capability/pebs-adaptive.c',
  'capability/pebs-mem.c', 'capability/pebs-migratable.c', 'capability/pebs-via-pt.c',
  'capability/pebs.c', 'capability/pt.c', 'capability/topdown.c',
  'doctor/checks.c', 'doctor/packages.c', 'doctor/setup.c',
  'explain/causes.c', 'explain/phrase.c',
  'guest/guest.c', 'guest/plan.c', 'guest/qemu-arguments.c', 'guest/qemu-cpu.c',
  'guest/qemu-option.c', 'guest/request.c',
  'host/capture.c', 'host/cpu-model.c', 'host/dump-text.c', 'host/dump.c', 'host/emulator.c',
  'host/facts.c', 'host/failures.c', 'host/forecast.c', 'host/kernel.c', 'host/load.c',
  'host/loss.c', 'host/machine.c', 'host/node-capture.c', 'host/perf-users.c', 'host/pool.c',
  'host/probe.c', 'host/series.c', 'host/traits.c',
  'model/job.c', 'model/platform-fix.c',
  'platform/cmdline/command.c', 'platform/cmdline/huge-pages.c',
  'platform/cmdline/lock-limit.c', 'platform/cmdline/rewrite.c',
  'platform/kubevirt/vmi.c',
  'platform/proxmox/package.c', 'platform/proxmox/vm.c',
  'policy/cmdline.c', 'policy/decide-define.c', 'policy/decide-start.c', 'policy/decision-jobs.c',
  'policy/decision.c', 'policy/planner.c', 'policy/policy.c', 'policy/proxmox.c',
  'policy/rules-barred.c', 'policy/rules-capability.c', 'policy/rules-cpu.c',
  'policy/rules-memory.c',
  'report/decision-json.c', 'report/decision-text.c', 'report/doctor.c', 'report/explain.c',
  'report/export.c', 'report/host-json.c', 'report/host-text.c', 'report/jobs.c', 'report/metrics.c',
  'report/screen.c', 'report/selftest.c', 'report/setup.c', 'report/table.c', 'report/verify.c',
  'selftest/collect.c', 'selftest/diagnosis.c',
  'setup/plan-packages.c', 'setup/plan-setup.c', 'setup/plan-undo.c', 'setup/planning.c',
  'trial/counting.c', 'trial/event.c', 'trial/pmu.c', 'trial/record.c', 'trial/sampling.c',
  'trial/session.c', 'trial/symptoms.c', 'trial/trace.c', 'trial/vm.c', 'trial/workload.c',
  'verdict/goal.c', 'verdict/jobs.c', 'verdict/likeness.c', 'verdict/remedy.c', 'verdict/verdict.c',
  'verdict/warnings.c',
  'verify/evidence.c', 'verify/findings.c', 'verify/isolation.c', 'verify/last-run.c',
)

# Adds libxml2.
xml_sources = files(
  'domains/audit.c', 'domains/edit.c',
  'fleet/analysis.c', 'fleet/comparison.c', 'fleet/fleet.c', 'fleet/member.c', 'fleet/placement.c',
  'host/cpudata.c',
  'platform/kubevirt/domain.c',
  'platform/libvirt/arguments.c', 'platform/libvirt/domain.c', 'platform/libvirt/inspect.c',
  'platform/libvirt/item.c', 'platform/libvirt/pool-note.c', 'platform/libvirt/record.c',
  'platform/libvirt/rewrite.c',
  'policy/context.c', 'policy/kubevirt.c', 'policy/policy-file.c', 'policy/translate.c',
  'report/fleet.c', 'report/host-xml.c', 'report/translation-json.c',
  'xml/decode.c', 'xml/document.c', 'xml/edit.c',
)

# Adds libvirt and libkmod.
libvirt_sources = files(
  'doctor/collect-boot.c', 'doctor/collect-guests.c', 'doctor/collect-modules.c', 'doctor/collect.c',
  'domains/change.c', 'domains/connection.c', 'domains/daemon.c', 'domains/drain.c',
  'domains/losses.c', 'domains/names.c', 'domains/redefine.c', 'domains/survey.c',
  'report/changes.c', 'report/domains.c', 'report/drain.c', 'report/metrics-libvirt.c',
  'setup/guests.c', 'setup/run.c', 'setup/scripts.c',
)

base = declare_dependency(
  include_directories: includes,
  link_with: static_library('base', base_sources, include_directories: includes),
)
json_c_headers = json_c.partial_dependency(compile_args: true)
libcore = static_library('core', core_sources, dependencies: [base, json_c_headers])
core = declare_dependency(dependencies: [base, json_c], link_with: libcore)
xml = declare_dependency(
  dependencies: [core, libxml2],
  link_with: static_library('xml', xml_sources, dependencies: [core, libxml2]),
)

protocol = declare_dependency(
  dependencies: base,
  link_with: static_library('protocol', 'platform/libvirt/protocol.c', 'hook/triage.c', dependencies: base),
)

version_script = meson.current_source_dir() / 'library/libpebsprobe.sym'
libpebsprobe = shared_library(
  'pebsprobe', 'library/library.c', version: meson.project_version(), dependencies: xml,
  link_args: '-Wl,--version-script=' + version_script, link_depends: version_script, install: true,
)
install_headers('../include/pebsprobe.h')
import('pkgconfig').generate(
  name: 'libpebsprobe', description: 'Intel PEBS for KVM guests',
  libraries: ['-L${libdir}', '-lpebsprobe'],
)

cli = declare_dependency(
  dependencies: core,
  link_with: static_library('cli', 'cli/cli.c', 'cli/host-facts.c', 'base/module.c', dependencies: core),
)
# ASan looks up the XDR functions that it wraps at startup, before the CLI has loaded libvirt.
xdr_for_asan = []
if get_option('b_sanitize').contains('address')
  xdr_for_asan = '-Wl,--push-state,--no-as-needed,-l:libtirpc.so.3,--pop-state'
endif
executable('pebsprobe', 'cli/main.c', 'cli/explain.c', 'cli/export.c', 'cli/host.c',
           'cli/selftest.c', 'cli/verify.c', dependencies: cli, link_args: xdr_for_asan, install: true)
if can_link_statically
  executable('pebsprobe-selftest', 'cli/selftest-main.c', 'cli/selftest.c', 'cli/cli.c',
             dependencies: [base, json_c_headers], link_with: libcore,
             link_args: ['-static', '-ljson-c'], install: true, install_dir: moduledir)
endif

cli_modules = {
  'xml': [
    files('cli/fleet.c', 'cli/kubevirt.c', 'cli/module-xml.c', 'cli/planning.c', 'cli/proxmox.c',
          'cli/qemu.c', 'cli/translate.c'),
    [xml],
  ],
  'libvirt': [
    files('cli/doctor.c', 'cli/domains.c', 'cli/metrics.c', 'cli/planning.c', 'cli/setup.c')
      + libvirt_sources,
    [xml, protocol, libvirt, libkmod],
  ],
  'bus': [files('cli/module-bus.c'), [libsystemd]],
}
foreach name, module : cli_modules
  shared_module('pebsprobe-' + name, module[0], name_prefix: '', dependencies: [cli, module[1]],
                install: true, install_dir: moduledir)
endforeach

executable('pebsprobe-hook', 'hook/front.c', dependencies: protocol,
           install: true, install_dir: sbindir)
executable('pebsprobe-worker', 'hook/worker.c', 'hook/arrival.c', 'hook/journal.c',
           'hook/lock-holders.c', dependencies: [xml, protocol], install: true, install_dir: sbindir)
executable('pebsprobe-note-pool', 'hook/note-pool.c', dependencies: [xml, libvirt],
           install: true, install_dir: sbindir)
executable('pebsprobe-renew', 'hook/renew.c', dependencies: [xml, libvirt],
           install: true, install_dir: sbindir)
executable('pebsprobe-autostart', 'hook/autostart.c', dependencies: [protocol, libvirt],
           install: true, install_dir: sbindir)
configure_file(input: 'hook/pebsprobe-autostart.service.in', output: '@BASENAME@',
               configuration: paths, install_dir: unitdir)
shared_module('pebsprobe-define', 'hook/shim.c', 'hook/shim-start.c',
              dependencies: [protocol, libvirt.partial_dependency(compile_args: true)],
              install: true, install_dir: moduledir)

install_data('setup/pebsprobe-load-kvm', install_dir: sbindir)
install_data('setup/after-upgrade', install_dir: paths['SETUP_SCRIPTS'])
install_subdir('setup/steps', strip_directory: true, install_dir: paths['SETUP_SCRIPTS'])

# A link and not a script: libvirt skips a dangling link, but kills guests over a failing script.
# It does so too if it may not execute the hook, so with another prefix `pebsprobe setup` links it.
if sbindir in ['/usr/sbin', '/usr/bin']
  install_symlink('pebsprobe', pointing_to: paths['HOOK_PATH'],
                  install_dir: sysconfdir / 'libvirt/hooks/qemu.d')
  meson.add_install_script('setup/steps/hook', 'installed', paths['HOOK_PATH'],
                           paths['SELINUX_MODULE_PATH'])
else
  message('After installing, run "pebsprobe setup", which links the hook.')
endif

drop_in = configure_file(input: 'hook/define-shim.conf.in', output: 'pebsprobe.conf',
                         configuration: paths)
foreach daemon : ['libvirtd', 'virtqemud']
  install_data(drop_in, install_dir: unitdir / daemon + '.service.d')
endforeach
