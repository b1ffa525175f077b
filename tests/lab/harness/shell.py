# SPDX-License-Identifier: LGPL-2.1-or-later
"""shell.py PROFILE: a prompt on the emulated host."""

import sys
import tempfile
from pathlib import Path

from machine import PROFILES, Host

if len(sys.argv) != 2 or sys.argv[1] not in PROFILES:
    sys.exit(f"The profiles are: {' '.join(PROFILES)}")

with tempfile.TemporaryDirectory() as folder:
    host = Host(Path(folder), sys.argv[1], libvirt=True)
    host.load_kvm()
    print("KVM is loaded. Try: pebsprobe; start-libvirtd; in-guest COMMAND, after")
    print("  start-guest pebsprobe qemu -- qemu-system-x86_64 -enable-kvm -cpu host,pebs=on")
    try:
        while True:
            status, output = host.exchange(input(f"{sys.argv[1]}# "))
            print(output + (f"[exit status {status}]\n" if status else ""), end="")
    except (EOFError, KeyboardInterrupt):
        print()
    finally:
        host.close()
