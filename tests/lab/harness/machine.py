# SPDX-License-Identifier: LGPL-2.1-or-later
"""An emulated Intel host that runs shell commands, for itself and for its guest."""

import json
import os
import re
import select
import shlex
import socket
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import image
from cache import emulator, kernel

MEMORY = 2000 << 20
PARAMETERS_ADDRESS = 0xF00000  # as in boot.S
INITRD_ADDRESS = 0x8000000
SKID = 52  # instructions between an overflow and its interrupt
HERTZ = 10**9  # instructions to an emulated second
PATIENCE = 400  # seconds of the emulator's CPU time; it only keeps a failing scenario from hanging

# Registers outside the PMU that real CPUs have and Bochs lacks. Any other unknown one faults.
PLATFORM_MSRS = [0x17, 0x33, 0x34, 0x4E, 0x4F, 0x8B, 0xCE, 0xCF, 0x122, 0x140, 0x179, 0x17A]
POWER_MSRS = [0xE2, 0xE7, 0xE8, 0x19B, 0x19C, 0x1AA, 0x1AD, 0x1B0, 0x1B1, 0x1B2, 0x1FC, 0x64E]
PLAIN_MSRS = [*PLATFORM_MSRS, *POWER_MSRS, *range(0x770, 0x778)]


@dataclass(frozen=True)
class Profile:
    bochs_model: str
    pmu: str
    signature: int = 0
    kvm_options: str = ""
    kvm_intel_options: str = ""
    kernel_options: str = ""
    stale_address: int = 0

    @property
    def golden_cove(self) -> bool:
        """It has architectural LBR, and other numbers for the off-core events."""
        return self.pmu in ("sapphire", "granite", "diamond")

    @property
    def redwood_cove(self) -> bool:
        """Its records have the retire latency, and its front-end event another number."""
        return self.pmu in ("granite", "diamond")

    @property
    def arch_pebs(self) -> bool:
        return self.pmu == "diamond"


def like_sapphire_rapids(pmu: str, signature: int = 0) -> Profile:
    """Bochs has AMX but no XFD."""
    return Profile("sapphire_rapids", pmu, signature, kernel_options="clearcpuid=amx_tile")


PROFILES = {
    "icelake-sp": Profile("corei7_icelake_u", "icelake", 0x606A6),
    "icelake-sp-no-ept": Profile("corei7_icelake_u", "icelake", 0x606A6, kvm_intel_options="ept=0"),
    "icelake-sp-no-pmu": Profile(
        "corei7_icelake_u", "icelake", 0x606A6, kvm_options="enable_pmu=0"
    ),
    "icelake-sp-stale": Profile("corei7_icelake_u", "icelake", 0x606A6, stale_address=1),
    "icelake-client": Profile("corei7_icelake_u", "icelake"),
    "sapphire-rapids": like_sapphire_rapids("sapphire"),
    "emerald-rapids": like_sapphire_rapids("sapphire", 0xC06F2),
    "granite-rapids": like_sapphire_rapids("granite", 0xA06D1),
    "diamond-rapids": like_sapphire_rapids("diamond", 0x400F10),
    "sierra-forest": like_sapphire_rapids("sierra", 0xA06F3),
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


def start_emulator(
    folder: Path, profile: Profile, devices: str, cpus: int = 1, skid: int = SKID
) -> subprocess.Popen[bytes]:
    """The first serial port goes to the file "console" there."""
    (folder / "msrs").write_text("".join(f"{n:x} 0 0 0 0 0 0 0\n" for n in PLAIN_MSRS))
    (folder / "bochsrc").write_text(f"""
display_library: nogui
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
cpu: model={profile.bochs_model}, count={cpus}, ips={HERTZ}
cpu: reset_on_triple_fault=0, ignore_bad_msrs=0, msrs=msrs
memory: guest={MEMORY >> 20}, host={MEMORY >> 20}, block_size=4096
clock: sync=none, time0=utc
com1: enabled=1, mode=file, dev=console
speaker: enabled=0
panic: action=fatal
error: action=ignore
info: action=ignore
{devices}""")
    settings = {"": profile.pmu, "_SIGNATURE": profile.signature, "_SKID": skid}
    settings["_STALE"] = profile.stale_address
    with open(folder / "emulator.log", "w") as log:
        return subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", emulator(cpus) / "bochs", "-q", "-f", "bochsrc"],
            env=os.environ | {f"BOCHS_PMU{name}": str(value) for name, value in settings.items()},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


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
    def __init__(self, host, name="guest"):
        self.host = host
        self.name = name
        self.patience = 30  # emulated seconds

    def exchange(self, command):
        settings = f"GUEST={self.name} PATIENCE={self.patience}"
        return self.host.exchange(f"{settings} in-guest {shlex.quote(one_line(command))}")


class Host(Shell):
    def __init__(
        self,
        folder,
        profile,
        series="6.12",
        libvirt=False,
        cpus=1,
        extra=None,
        linux=None,
        patience=PATIENCE,
        kernel_options="",
        mediated=False,
        skid=SKID,
    ):
        """extra is an image.Archive of further files; linux replaces Debian's kernel."""
        self.folder = folder
        self.cpus = cpus
        self.patience = patience
        self.profile_name = profile
        self.profile = PROFILES[profile]
        self.kernel_options = f"{self.profile.kernel_options} {kernel_options}"
        self.mediated = mediated
        if mediated:
            self.kernel_options += " nmi_watchdog=0"
        self.linux = linux or kernel(series)
        self.guest = Guest(self)

        files = extra or image.Archive()
        files.copy_tree(self.linux.modules, "/modules/stock")
        with socket.create_server(("127.0.0.1", 0)) as server:
            devices = self.prepare(image.host(libvirt) + bytes(files), server.getsockname()[1])
            self.process = start_emulator(folder, self.profile, devices, cpus, skid)
            while not select.select([server], [], [], 0.1)[0]:
                assert self.process.poll() is None, f"The emulator did not start:\n{self.logs()}"
            self.port = server.accept()[0]
        self.received = b""
        self.read_answer()
        for used in ("kernel", "initrd"):
            (folder / used).unlink()

    def prepare(self, initrd, port):
        base, memory, entry = flatten(self.linux.vmlinux.read_bytes())
        # Bochs's MWAIT can miss another CPU's store, and sleep for good.
        command_line = f"{image.COMMAND_LINE} panic=-1 idle=halt {self.kernel_options}"
        (self.folder / "kernel").write_bytes(memory)
        (self.folder / "initrd").write_bytes(initrd)
        (self.folder / "parameters").write_bytes(boot_parameters(entry, len(initrd), command_line))
        (self.folder / "floppy").write_bytes(
            (emulator(self.cpus) / "boot").read_bytes().ljust(1440 << 10, b"\0")
        )
        return f"""
optramimage1: file=parameters, address={PARAMETERS_ADDRESS:#x}
optramimage2: file=kernel, address={base:#x}
optramimage3: file=initrd, address={INITRD_ADDRESS:#x}
floppya: 1_44=floppy, status=inserted
boot: floppy
com2: enabled=1, mode=socket-client, dev=127.0.0.1:{port}
"""

    def read_answer(self) -> tuple[int, str]:
        """The emulator never sleeps, so its CPU time runs out however busy this machine is."""
        deadline = cpu_seconds(self.process) + self.patience
        while not (marker := re.search(rb"\n@@ (\d+)\n", self.received)):
            assert cpu_seconds(self.process) < deadline, (
                f"The emulated host is silent:\n{self.logs()}"
            )
            if select.select([self.port], [], [], 1)[0]:
                more = self.port.recv(1 << 16)
                assert more, f"The emulator stopped:\n{self.received!r}\n{self.logs()}"
                self.received += more
        output, self.received = self.received[: marker.start()], self.received[marker.end() :]
        return int(marker[1]), output.decode(errors="replace")

    def exchange(self, command):
        self.port.sendall(one_line(command).encode() + b"\n")
        return self.read_answer()

    def logs(self):
        files = [self.folder / name for name in ("console", "emulator.log")]
        return "".join(file.read_text(errors="replace")[-3000:] for file in files if file.exists())

    def close(self):
        self.process.kill()
        self.process.wait()
        self.port.close()

    def load_kvm(self, modules="stock", options=""):
        if self.mediated:
            options = f"enable_mediated_pmu=1 {options}"
        self.run(
            f"load-kvm {modules} '{self.profile.kvm_options}' "
            f"'{self.profile.kvm_intel_options} {options}'"
        )

    def start_qemu(self, options, wrapper="", name="guest"):
        """Boots the guest without libvirt."""
        self.run(f"GUEST={name} start-guest {wrapper} qemu-system-x86_64 {options}")
        return Guest(self, name)

    def stop_qemu(self):
        self.run("kill $(cat /run/guest.pid)")
        self.wait_until_kvm_is_unused()

    def wait_until_kvm_is_unused(self) -> None:
        """QEMU removes its PID file well before the kernel has taken its VM down."""
        self.run("while [ $(cat /sys/module/kvm_intel/refcnt) != 0 ]; do usleep 20000; done")
