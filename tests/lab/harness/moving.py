# SPDX-License-Identifier: LGPL-2.1-or-later
"""A guest with two vCPUs that records while it is moved."""

import re
from contextlib import contextmanager

from steps import PRECISE_LOADS, define, domain, lift_throttling, start

HERE = "qemu:///system"
PEER = "'qemu+unix:///system?socket=/run/peer/libvirt-sock'"
NAMED = "<cpu mode='custom' check='none'><model>Icelake-Server</model>"
COMMANDLINE = """<commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>
  <arg value='-trace'/><arg value='kvm_pebs_*'/>
  <arg value='-trace'/><arg value='loadvm_postcopy_handle_run'/></commandline>"""


def options_of(kvm):
    return "full_pmu=1" if kvm == "ours" else ""


def start_domain(host, cpu, devices=""):
    xml = domain(extra="<vcpu>2</vcpu>" + COMMANDLINE).replace("<cpu mode='host-passthrough'>", cpu)
    define(host, xml.replace("</devices>", f"{devices}</devices>"))
    guest = start(host)
    host.run("until virsh -q dumpxml guest | grep -q pebsprobe:pool; do usleep 100000; done")
    lift_throttling(guest)
    return guest


def migrate(source, target, options=""):
    return f"virsh -q -c {source} migrate --live {options} guest {target} tcp://127.0.0.1"


def libvirt_trace(host, uri):
    """What the QEMU that now runs the guest has traced."""
    root = "" if uri == HERE else "/proc/$(cat /run/peer/pid)/root"
    return host.run(f"cat {root}/var/log/libvirt/qemu/guest.log").rpartition("starting up")[2]


def times_pebs_was_on(trace):
    return len(re.findall(r"kvm_pebs_loaded cpu=\d enable=0x[1-9a-f]", trace))


class Recorder:
    """Holds each recording against one in which nothing happened to the guest.

    A guest that is never idle makes each of libvirt's waits slow to emulate. So unless it is to be
    busy, the task naps, and perf records on all CPUs, which keeps PEBS on meanwhile. Stock KVM
    loses records of a task that naps even if it is not moved, so there it is always busy.
    """

    def __init__(self, guest, kvm, busy=False):
        busy |= kvm == "stock"
        self.guest = guest
        self.addresses = kvm == "ours"
        # With a clock of perf's choice, each sample interrupts.
        work = "-c 50021 -k mono loads" if busy else "-c 5003 -a loads 5000000"
        self.command = f"-e {PRECISE_LOADS} {'-d' * self.addresses} {work}"
        self.start()
        guest.run("usleep 400000")
        right, loads = self.finish()
        assert right > 1000
        self.rate = right / loads

    def start(self):
        self.guest.run(
            f"rm -f loading done; (profile -m 1024 {self.command} >result; touch done) & "
            "until [ -e loading ]; do usleep 10000; done; usleep 20000"
        )

    def finish(self):
        """The samples at the right instruction and address, and the loads that were made."""
        result = self.guest.run(
            "killall loads; until [ -e done ]; do usleep 10000; done; cat result"
        )
        instruction, address, loads = result.split()
        counts = self.guest.run(
            f"perf script --comms loads -F ip{',addr' * self.addresses} | "
            "awk '{n[$0]++} END {for (s in n) print n[s], s}'"
        )
        rows = [line.split() for line in counts.splitlines()]
        expected = [address] * self.addresses + [instruction]
        right = sum(int(row[0]) for row in rows if row[1:] == expected)
        # Starting and ending the program take a few loads of their own.
        assert sum(int(row[0]) for row in rows) - right <= 4, counts
        return right, int(loads)

    @contextmanager
    def across(self, what):
        self.start()
        yield
        # Long enough that a counter which had stopped would cost more than is allowed.
        self.guest.run("usleep 200000")
        right, loads = self.finish()
        expected = loads * self.rate
        self.kept = f"{right:,} / {expected:,.0f}"
        print(f"  {what}, samples kept / expected: {self.kept}")
        assert expected > 300 and 0.99 * expected <= right <= 1.01 * expected, what
        assert self.guest.kernel_complaints() == ""
