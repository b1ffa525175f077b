# SPDX-License-Identifier: LGPL-2.1-or-later
unit_tests = executable(
  'unit-tests',
  'main.c', 'fixtures.c', 'guests.c', 'hosts.c',
  'test-allocation.c', 'test-base.c', 'test-decision.c', 'test-formats.c', 'test-prediction.c',
  'test-jobs.c', 'test-leaks.c', 'test-properties.c', 'test-selftest.c', 'test-trace.c', 'test-verdict.c',
  'test-verify.c', 'test-vpmu.c',
  dependencies: [xml, cunit],
)
test('unit', unit_tests, args: meson.project_source_root() / 'tests/data', timeout: 300)
