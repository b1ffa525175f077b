# SPDX-License-Identifier: LGPL-2.1-or-later
rst2man = find_program('rst2man', required: get_option('man'))
pages = {
  'pebsprobe': '1', 'pebsprobe-policy': '5', 'org.pebsprobe.Probe1': '5', 'pebsprobe-hook': '8',
  'pebsprobed': '8', 'pebsprobe-build-qemu': '8', 'pebsprobe-build-kvm': '8',
  'pebsprobe-load-kvm': '8',
}

if rst2man.found()
  foreach page, section : pages
    custom_target(
      input: 'man' / page + '.rst', output: page + '.' + section,
      command: [rst2man, '--strict', '@INPUT@', '@OUTPUT@'],
      install: true, install_dir: get_option('mandir') / 'man' + section,
    )
  endforeach
  foreach program : ['pebsprobe-worker', 'pebsprobe-note-pool', 'pebsprobe-renew',
                      'pebsprobe-autostart']
    install_symlink(program + '.8', pointing_to: 'pebsprobe-hook.8',
                    install_dir: get_option('mandir') / 'man8')
  endforeach
endif
