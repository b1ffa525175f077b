# SPDX-License-Identifier: LGPL-2.1-or-later
"""Two CPUs, on a host with its default settings."""

import isolation
import pytest
from isolation_lbr import no_host_branches_appear
from steps import RAW_QEMU, finish_recording, sampler, start_recording, take

WORK = {"period": 50021, "loads": 15_000_000}


def keep_moving(host, threads):
    """Each of the threads changes its CPU every few milliseconds. Returns what stops that."""
    host.run(
        f"while [ ! -e stop ]; do cpu=$((first = !first)); for thread in {threads}; do "
        "taskset -p $((1 << cpu)) $thread; cpu=$((!cpu)); done; echo >>moves; usleep 3000; "
        "done >/dev/null 2>&1 &"
    )
    return lambda: int(host.run("touch stop; usleep 20000; wc -l <moves; rm stop moves"))


def vcpu_threads(host):
    return host.run("grep -l CPU.*KVM /proc/[0-9]*/task/*/comm | cut -d/ -f5 | xargs").strip()


def check_recordings(what, host, places):
    expected = take(host, **WORK)["samples"]
    stop = keep_moving(host, vcpu_threads(host))
    for guest, cpu in places:
        start_recording(guest, f"taskset {1 << cpu} {sampler(**WORK)}", f"on-{cpu}")
    results = [finish_recording(guest, f"on-{cpu}") for guest, cpu in places]
    moves = stop()

    print(f"{what}: {[result['samples'] for result in results]} of {expected}, in {moves} moves")
    assert moves >= 10
    for result in results:
        assert 0.99 * expected <= result["right"] == result["samples"] <= expected
    for guest, _ in places:
        assert guest.kernel_complaints() == ""


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_guests_keep_their_samples_on_two_cpus(boot_ours, profile):
    host = boot_ours(profile, cpus=2)
    named = f"{RAW_QEMU} -name debug-threads=on"
    first = host.start_qemu(f"{named} -smp 2")
    check_recordings(f"{profile}, two vCPUs", host, [(first, 0), (first, 1)])

    first.run("rm on-?")
    second = host.start_qemu(named, name="second")
    check_recordings(f"{profile}, two guests", host, [(first, 1), (second, 0)])

    # Beside a guest that is recording, and with their own threads being moved.
    start_recording(second, sampler(50021, 1, 1 << 40, pause=2_000_000))
    stop = keep_moving(host, "$(pidof bare-guest)")
    for check in isolation.CHECKS:
        check(host)
    no_host_branches_appear(host)
    stop()
    assert host.kernel_complaints() == ""
