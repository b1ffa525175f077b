# SPDX-License-Identifier: LGPL-2.1-or-later
"""An emulated Intel host that runs shell commands, for itself and for its guest."""

import json
import os
import select
import shlex
import socket
import struct
import subprocess
from dataclasses import dataclass

import image
from cache import emulator, kernel

MEMORY = 2000 << 20
PARAMETERS_ADDRESS = 0xF00000  # as in boot.S
INITRD_ADDRESS = 0x8000000
PATIENCE = 400  # seconds; it only keeps a failing scenario from hanging


@dataclass(frozen=True)
class Profile:
    bochs_model: str
    pmu: str
    signature: int = 0
    kvm_options: str = ""
    kvm_intel_options: str = ""
    kernel_options: str = ""


PROFILES = {
    "icelake-sp": Profile("corei7_icelake_u", "icelake", 0x606A6),
    "icelake-sp-no-ept": Profile("corei7_icelake_u", "icelake", 0x606A6, kvm_intel_options="ept=0"),
    "icelake-sp-no-pmu": Profile(
        "corei7_icelake_u", "icelake", 0x606A6, kvm_options="enable_pmu=0"
    ),
    "icelake-client": Profile("corei7_icelake_u", "icelake"),
    # Bochs has AMX but no XFD.
    "sapphire-rapids": Profile("sapphire_rapids", "sapphire", kernel_options="clearcpuid=amx_tile"),
    "skylake-sp": Profile("corei7_skylake_x", "skylake"),
}


def flatten(elf):
    """A kernel's load address, its memory image, and its PVH entry point."""
    (table,), (count,) = struct.unpack_from("<Q", elf, 32), struct.unpack_from("<H", elf, 56)
    headers = [struct.unpack_from("<IIQQQQQQ", elf, table + 56 * n) for n in range(count)]
    loads = [
        (address, elf[offset : offset + size])
        for kind, _, offset, _, address, size, *_ in headers
        if kind == 1
    ]
    base = min(address for address, _ in loads)
    memory = bytearray(max(address + len(data) for address, data in loads) - base)
    for address, data in loads:
        memory[address - base : address - base + len(data)] = data

    notes = b"".join(
        elf[offset : offset + size] for kind, _, offset, _, _, size, *_ in headers if kind == 4
    )
    phys32_entry = struct.pack("<I", 18) + b"Xen\0"
    return base, memory, struct.unpack_from("<I", notes, notes.index(phys32_entry) + 8)[0]


def boot_parameters(entry, initrd_size, command_line):
    """The entry point, then hvm_start_info with its module, memory map and command line."""
    module, memory_map, text = (PARAMETERS_ADDRESS + offset for offset in (80, 112, 160))
    # The BIOS keeps its ACPI tables at the top.
    ram = [(0, 0x9F000), (1 << 20, MEMORY - (2 << 20))]
    return b"".join(
        [
            struct.pack("<I12x", entry),
            struct.pack(
                "<IIIIQQQQII8x", 0x336EC578, 1, 0, 1, module, text, 0, memory_map, len(ram), 0
            ),
            struct.pack("<QQQQ", INITRD_ADDRESS, initrd_size, 0, 0),
            *(struct.pack("<QQII", start, size, 1, 0) for start, size in ram),
            command_line.encode() + b"\0",
        ]
    )


class Shell:
    """Subclasses supply exchange(command), which returns the exit status and the output."""

    def run(self, command, status=0):
        """Returns stdout and stderr together. The status is checked unless given as None."""
        actual, output = self.exchange(command)
        assert status is None or actual == status, f"{command}\nexited with {actual}:\n{output}"
        return output

    def json(self, command):
        return json.loads(self.run(f"{command} --json 2>/dev/null", status=None))

    def write(self, path, text):
        self.run(f"printf %s {shlex.quote(text)} >{path}")

    def kernel_complaints(self):
        return self.run(
            "dmesg -c | grep -E 'WARNING|BUG|Oops|unchecked MSR|Call Trace|NMI received'",
            status=None,
        )


def one_line(command):
    return (
        'eval "$(printf %b '
        + shlex.quote(command.replace("\\", "\\\\").replace("\n", "\\n"))
        + ')"'
        if "\n" in command
        else command
    )


class Guest(Shell):
    def __init__(self, host):
        self.host = host

    def exchange(self, command):
        return self.host.exchange(f"in-guest {shlex.quote(one_line(command))}")


class Host(Shell):
    def __init__(
        self, folder, profile, series="6.12", libvirt=False, skid=0, extra=None, linux=None
    ):
        """extra is an image.Archive of further files; linux replaces Debian's kernel."""
        self.folder = folder
        self.profile = PROFILES[profile]
        self.linux = linux or kernel(series)
        self.guest = Guest(self)

        files = extra or image.Archive()
        files.copy_tree(self.linux.modules, "/modules/stock")
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.prepare(image.host(libvirt) + bytes(files), server.getsockname()[1])
            settings = {"": self.profile.pmu, "_SIGNATURE": self.profile.signature, "_SKID": skid}
            with open(folder / "emulator.log", "w") as log:
                self.process = subprocess.Popen(
                    ["setpriv", "--pdeathsig=KILL", emulator() / "bochs", "-q", "-f", "bochsrc"],
                    env=os.environ
                    | {f"BOCHS_PMU{name}": str(value) for name, value in settings.items()},
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            while not select.select([server], [], [], 0.1)[0]:
                assert self.process.poll() is None, f"The emulator did not start:\n{self.logs()}"
            self.port = server.accept()[0]
        self.port.settimeout(PATIENCE)
        self.lines = self.port.makefile("rb")
        self.read_answer()
        for used in ("kernel", "initrd"):
            (folder / used).unlink()

    def prepare(self, initrd, port):
        base, memory, entry = flatten(self.linux.vmlinux.read_bytes())
        command_line = f"{image.COMMAND_LINE} {self.profile.kernel_options}"
        (self.folder / "kernel").write_bytes(memory)
        (self.folder / "initrd").write_bytes(initrd)
        (self.folder / "parameters").write_bytes(boot_parameters(entry, len(initrd), command_line))
        (self.folder / "floppy").write_bytes(
            (emulator() / "boot").read_bytes().ljust(1440 << 10, b"\0")
        )
        (self.folder / "bochsrc").write_text(f"""
display_library: nogui
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
cpu: model={self.profile.bochs_model}, ips=100000000, reset_on_triple_fault=0, ignore_bad_msrs=1
memory: guest={MEMORY >> 20}, host={MEMORY >> 20}, block_size=4096
clock: sync=none, time0=utc
optramimage1: file=parameters, address={PARAMETERS_ADDRESS:#x}
optramimage2: file=kernel, address={base:#x}
optramimage3: file=initrd, address={INITRD_ADDRESS:#x}
floppya: 1_44=floppy, status=inserted
boot: floppy
com1: enabled=1, mode=file, dev=console
com2: enabled=1, mode=socket-client, dev=127.0.0.1:{port}
speaker: enabled=0
panic: action=fatal
error: action=ignore
info: action=ignore
""")

    def read_answer(self):
        output = ""
        while not (line := self.lines.readline().decode(errors="replace")).startswith("@@ "):
            assert line, f"The emulator stopped:\n{output}\n{self.logs()}"
            output += line
        return int(line[3:]), output[:-1]

    def exchange(self, command):
        self.port.sendall(one_line(command).encode() + b"\n")
        return self.read_answer()

    def logs(self):
        files = [self.folder / name for name in ("console", "emulator.log")]
        return "".join(file.read_text(errors="replace")[-3000:] for file in files if file.exists())

    def close(self):
        self.process.kill()
        self.process.wait()
        self.lines.close()
        self.port.close()

    def load_kvm(self, modules="stock", options=""):
        self.run(
            f"load-kvm {modules} '{self.profile.kvm_options}' "
            f"'{self.profile.kvm_intel_options} {options}'"
        )

    def start_qemu(self, options, wrapper=""):
        """Boots the guest without libvirt."""
        self.run(f"start-guest {wrapper} qemu-system-x86_64 {options}")
        return self.guest

    def stop_qemu(self):
        self.run("kill $(cat /run/qemu.pid); while [ -e /run/qemu.pid ]; do usleep 20000; done")
