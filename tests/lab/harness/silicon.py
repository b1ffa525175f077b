# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds pebsprobe's verdict for this real host against what a guest on it finds."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import image
from cache import kernel

PEBSPROBE = image.STAGE / "usr/bin/pebsprobe"


def selftest_in_guest(folder):
    (folder / "initrd").write_bytes(bytes(image.common()))
    # Through `pebsprobe qemu`, so that an unsafe host never gives the guest PEBS.
    (folder / "policy.xml").write_text("<policy version='1'><rule lbr='allow'/></policy>")
    command = [
        PEBSPROBE,
        "qemu",
        "--policy",
        folder / "policy.xml",
        "--",
        "qemu-system-x86_64",
        "-enable-kvm",
        "-cpu",
        "host,pebs=optional",
        "-m",
        "320",
        "-nodefaults",
        "-display",
        "none",
        "-no-reboot",
        "-serial",
        "null",
        "-serial",
        "stdio",
        "-kernel",
        kernel("6.12").vmlinux,
        "-initrd",
        folder / "initrd",
        "-append",
        image.COMMAND_LINE,
    ]
    with subprocess.Popen(
        ["timeout", "120", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as qemu:
        if "@@ 0\n" not in qemu.stdout:
            sys.exit(
                "The guest did not boot. Locking its memory may take root, or a higher 'ulimit -l'."
            )
        print("pebsprobe-selftest --json", file=qemu.stdin, flush=True)
        lines = []
        while (line := qemu.stdout.readline()) and not line.startswith("@@ "):
            lines.append(line)
        qemu.terminate()
    return json.loads("".join(lines))


def main():
    subprocess.run([PEBSPROBE], check=True)
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        sys.exit("This needs access to /dev/kvm.")
    promised = json.loads(subprocess.check_output([PEBSPROBE, "--json"]))["capabilities"]
    del promised["pebs-migratable"]  # a guest cannot try it
    with tempfile.TemporaryDirectory() as folder:
        found = selftest_in_guest(Path(folder))["capabilities"]

    print(f"\n{'':15}promised  found")
    for name in promised:
        print(f"{name:15}{promised[name]['state']:10}{found[name]['state']}")
    agree = all(promised[name]["state"] == found[name]["state"] for name in promised)
    print("They agree." if agree else "They differ. Please report this with 'pebsprobe capture'.")
    return 0 if agree else 1


sys.exit(main())
