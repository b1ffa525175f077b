# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a profiler that runs all day on the host costs a guest, and how monitoring shows it."""

import re

import image
import pytest
import tool_files
from figures import note
from steps import define, domain, start, take

PERF = "perf record -q -B -N --no-bpf-event -o /dev/null -a"
PROFILERS = {
    "bpftrace -e 'profile:hz:99 { @[cpu] = count(); }'": None,
    "perf record -a -g -F 99 -e cpu-clock": None,
    "perf record -a -g -F 99 -e cycles": None,
    "perf stat -a -e cycles,instructions": None,
    "perf record -a -F 99 -e cycles -b": None,
    "perf record -a -g -F 99": "loss-host-in-use",
    "perf record -a -F 99 -e cycles:ppH": "loss-host-in-use",
}
SAMPLES = 1000


def losses(host):
    """As Prometheus gets them. This host has no debugfs."""
    pattern = r'domain_suppressed_entries_total\{domain="guest",reason="(\S+)"\} (\d+)'
    found = re.findall(pattern, host.run("pebsprobe export prometheus"))
    assert found
    return {reason: int(count) for reason, count in found}


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_a_guest_keeps_its_samples_or_its_loss_is_counted(boot_ours, profile):
    files = image.Archive()
    tool_files.bpftrace(files)
    host = boot_ours(profile, files, libvirt=True)
    host.run("start-libvirtd")
    define(host, domain())
    guest = start(host)

    # There, perf's default event can use counter 0 alone, which this guest holds.
    exceptions = {"perf record -a -g -F 99": None} if host.profile.golden_cove else {}
    for command, cause in (PROFILERS | exceptions).items():
        before = losses(host)
        host.run(f"{command.replace('perf record -a', PERF)} >/dev/null 2>&1 & echo $! >profiler")
        host.run("until ls -l /proc/$(cat profiler)/fd | grep -q perf_event; do usleep 50000; done")
        host.run("usleep 300000")
        kept = take(guest, 100003, 100003 * SAMPLES + 50000)["right"]
        host.run(
            "pid=$(cat profiler); kill $pid && while [ -e /proc/$pid/fd/0 ]; do usleep 9999; done"
        )

        risen = [reason for reason, count in losses(host).items() if count > before[reason]]
        assert (kept, risen) == ((0, [cause]) if cause else (SAMPLES, [])), command
        figure = f"{kept:,} of {SAMPLES:,}" + (f", counted as `{cause}`" if cause else "")
        note(host, f"`{command}`", figure, "monitoring.md")
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
