# SPDX-License-Identifier: LGPL-2.1-or-later
"""The daemons that the tests start inside contrib/sandbox."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
from pathlib import Path

from support import DAEMON, run, tcg_domain, virsh, wait_until, write_policy

OURS = "/usr/bin/qemu-system-x86_64-pebs"


def journal(**fields):
    """The private journal's entries that have these fields."""
    run("journalctl", "--sync")
    matches = [f"{name}={value}" for name, value in fields.items()]
    lines = run("journalctl", "-q", "--all", "-o", "json", *matches).stdout.splitlines()
    return [json.loads(line) for line in lines]


class Pebsprobed:
    """The daemon, with a host name, a watchdog setting and KVM parameters that only it sees."""

    def __init__(self, options=""):
        self.log = Path("pebsprobed.log").resolve()
        self.notifications = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notifications.bind("")
        self.heard = []
        # The daemon would block on a full socket.
        threading.Thread(target=self.listen, daemon=True).start()
        script = f"""
            echo daemon-side >/proc/sys/kernel/hostname
            mount -t tmpfs none /sys/module
            mount -t tmpfs none /proc/sys/kernel
            WATCHDOG_USEC=400000 exec pebsprobed {options}
        """
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["unshare", "--mount", "--uts", "sh", "-ec", script],
                env=os.environ
                | {"NOTIFY_SOCKET": "@" + self.notifications.getsockname()[1:].decode()},
                stderr=log,
            )
        self.wait_for(b"READY=1")

    def listen(self):
        with self.notifications:
            while notification := self.notifications.recv(100):
                self.heard.append(notification)

    def wait_for(self, notification):
        wait_until(lambda: notification in self.heard)
        self.heard.remove(notification)

    def path(self, name):
        return Path(f"/proc/{self.process.pid}/root{name}")

    def stop(self):
        self.notifications.shutdown(socket.SHUT_RDWR)
        if self.process.poll() != -signal.SIGKILL:
            self.process.terminate()
            assert self.process.wait() == 0, self.log.read_text()


class Libvirtd:
    """A real libvirt daemon, with the environment that the installed drop-in would give it."""

    DROP_IN = Path(f"/usr/lib/systemd/system/{DAEMON}.service.d/pebsprobe.conf")

    def __init__(self):
        self.shim = self.DROP_IN.read_text().split("Environment=LD_PRELOAD=")[1].strip()
        self.process = None

    def start(self, preload=None):
        environment = os.environ | {
            "LD_PRELOAD": self.shim if preload is None else preload,
            # A sanitized shim brings its runtime into a program that was built without one.
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
        }
        self.process = subprocess.Popen([DAEMON], env=environment)
        wait_until(lambda: virsh("list", status=None).returncode == 0)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def restart(self, **options):
        self.stop()
        self.start(**options)


def store_needing_our_qemu(libvirtd, policy, name="guest"):
    """As a grant leaves it once the package is gone, but for TCG, which is all that runs here."""
    write_policy("<rule unmet='degrade'/>")
    Path("guest.xml").write_text(tcg_domain(policy, name))
    virsh("define", "guest.xml")
    write_policy()
    libvirtd.stop()
    file = Path(f"/etc/libvirt/qemu/{name}.xml")
    old = re.search("<emulator>(.*)</emulator>", file.read_text())[1]
    change = f"<pebsprobe:change item='emulator' old='{old}' new='{OURS}'/></pebsprobe:record>"
    file.write_text(file.read_text().replace(old, OURS).replace("</pebsprobe:record>", change))
    libvirtd.start()
