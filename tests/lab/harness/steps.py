# SPDX-License-Identifier: LGPL-2.1-or-later
"""What several scenarios do."""

import json
import re
from collections import Counter

import image

PRECISE_LOADS = "cpu/event=0xd0,umask=0x81/upp"
RAW_QEMU = "-enable-kvm -cpu host,migratable=off"


def domain(policy="require", extra=""):
    return f"""<domain type='kvm'>
  <name>guest</name>
  <uuid>5eed0000-0000-4000-8000-000000000001</uuid>
  <memory unit='MiB'>320</memory>
  <os>
    <type arch='x86_64' machine='pc'>hvm</type>
    <kernel>/guest/vmlinux</kernel>
    <initrd>/guest/initrd</initrd>
    <cmdline>{image.COMMAND_LINE}</cmdline>
  </os>
  <features><acpi/></features>
  <cpu mode='host-passthrough'><feature policy='{policy}' name='pebs'/></cpu>{extra}
  <devices>
    <emulator>/usr/bin/qemu-system-x86_64</emulator>
    <serial type='file'><source path='/run/guest.console'/></serial>
    <serial type='pipe'><source path='/run/guest'/></serial>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
  </devices>
</domain>"""


def define(host, xml, status=0):
    host.write("guest.xml", xml)
    return host.run("virsh -q define guest.xml", status=status)


def set_policy(host, rules):
    host.run("mkdir -p /etc/pebsprobe")
    host.write("/etc/pebsprobe/policy.xml", f"<policy version='1'>{rules}</policy>")


def start(host, virsh="virsh"):
    host.run(f"{virsh} -q start guest && in-guest")
    return host.guest


def give_the_guest_kvm(host):
    """Before it starts. It can then run `load-kvm` itself."""
    host.run(
        "mkdir /nested; cp -r /modules /nested; cd /nested; find . | cpio -o -H newc >/tmp/more"
    )
    host.run(
        "truncate -s $((($(stat -c %s /guest/initrd) + 3) / 4 * 4)) /guest/initrd; "
        "cat more >>/guest/initrd"
    )


def locked_mib(host):
    return int(host.run("grep VmLck /proc/$(pidof qemu-system-x86_64)/status").split()[1]) // 1024


def selftest(shell):
    """Without root, as its users run it."""
    return shell.json("as-nobody pebsprobe-selftest")


def states(report):
    """Of the capabilities that a guest can try for itself."""
    answers = report["capabilities"].items()
    return {name: answer["state"] for name, answer in answers if name != "pebs-migratable"}


def lift_throttling(shell):
    """For periods so short that sampling takes most of the CPU."""
    shell.run(
        "cd /proc/sys/kernel; grep -qx 0 perf_cpu_time_max_percent || "
        "{ echo 10000000 >perf_event_max_sample_rate; echo 0 >perf_cpu_time_max_percent; }"
    )


def record_split(shell, event, period, rounds):
    """The samples that perf takes in each function of the two-function loop."""
    lift_throttling(shell)
    shell.run(f"profile -e {event} -c {period} workload split {rounds}")
    return reported_samples(shell)


def reported_samples(shell, options=""):
    report = shell.run(f"perf report -q --stdio -n --sort sym {options}")
    return Counter(
        {name: int(count) for count, name in re.findall(r"% +(\d+) +\[.\] (\S+)", report)}
    )


def sampler(period, loads, rounds=1, pause=0, event=0x81D0, precision=2, fields=0):
    """A command line for sampler.c."""
    return f"sampler {event:x} {precision} {period} {loads} {rounds} {pause} {fields:x}"


def take(shell, *arguments, **options):
    return json.loads(shell.run(sampler(*arguments, **options)))


def start_recording(shell, command, name="recording"):
    """Returns once the sampler's event is open."""
    shell.run(f"{command} >{name} & until grep -q perf_event /proc/$!/maps; do usleep 1000; done")


def finish_recording(shell, name="recording"):
    return json.loads(shell.run(f"until [ -s {name} ]; do usleep 10000; done; cat {name}"))


def share(samples, function):
    return 100 * samples[function] / samples.total()
