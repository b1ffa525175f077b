# SPDX-License-Identifier: LGPL-2.1-or-later
"""What sampling costs on the emulated host, where an instruction takes one tick of the TSC."""

from machine import Host, Shell
from steps import RAW_QEMU, lift_throttling, take

NEVER = 1 << 40
LOADS, ROUNDS = 4_000_000, 2000


def sample_and_switch(shell: Shell) -> list[float]:
    """The instructions for a sample that interrupts, and for a task switch out and back in."""
    lift_throttling(shell)
    sampled, quiet = (take(shell, period, LOADS) for period in (2003, NEVER))
    switching = take(shell, NEVER, 1, ROUNDS, "yield")
    return [(sampled["ticks"] - quiet["ticks"]) / sampled["samples"], switching["ticks"] / ROUNDS]


def exits_of_a_sample(host: Host, guest: Shell) -> float:
    """Between two runs that both sample, so that starting to do so is not counted."""
    host.run("grep -q debugfs /proc/mounts || mount -t debugfs none /sys/kernel/debug")
    exits, samples = [], []
    for period in (2003, 200003):
        before = int(host.run("cat /sys/kernel/debug/kvm/exits"))
        samples.append(take(guest, period, 5 * LOADS)["samples"])
        exits.append(int(host.run("cat /sys/kernel/debug/kvm/exits")) - before)
    return (exits[0] - exits[1]) / (samples[0] - samples[1])


def in_guest(host: Host, kvm: str, options: str = "") -> list[float]:
    """Both of those costs, and a sample's VM exits."""
    host.load_kvm(kvm, options)
    guest = host.start_qemu(RAW_QEMU)
    result = [*sample_and_switch(guest), exits_of_a_sample(host, guest)]
    host.stop_qemu()
    return result
