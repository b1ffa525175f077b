# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmarks. They run inside contrib/sandbox; docs/performance.md has the method."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import libvirt

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "daemons")]

from services import Libvirtd  # noqa: E402
from support import (  # noqa: E402
    DATA,
    HOOK,
    ICE_LAKE,
    ICE_LAKE_MODULES,
    NOBODY,
    POLICY,
    ROOT,
    TEST_DRIVER,
    domain,
    run,
    tcg_domain,
    translate,
    virsh,
    wait_until,
    write_policy,
)

BUS_CALLS = ROOT / "build/tests/bench/bus-calls"


def once(command, stdin=os.devnull):
    """The milliseconds of one run."""
    command = [str(word) for word in command]
    files = [
        (os.POSIX_SPAWN_OPEN, fd, str(path), mode, 0)
        for fd, path, mode in (
            (0, stdin, os.O_RDONLY),
            (1, os.devnull, os.O_WRONLY),
            (2, os.devnull, os.O_WRONLY),
        )
    ]
    start = time.perf_counter()
    _, status, _ = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=files), 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1, 3), command
    return (time.perf_counter() - start) * 1000


def race(ours, peer, rounds, block=1, **options):
    """The medians of blocks of runs that take turns, so that both see the same machine."""
    times = [], []
    for _ in range(rounds):
        for command, column in zip((ours, peer), times, strict=True):
            column += [once(command, **options) for _ in range(block)]
    return map(statistics.median, times)


def report(what, ours, peer, limit, unit="ms"):
    ratio = ours / peer
    missed = "" if ratio <= limit else "  MISSED"
    print(f"{what:52}{ours:9.2f}{peer:9.2f} {unit:4}{ratio:6.2f}{limit:7.2f}{missed}", flush=True)


def check():
    # The sandbox hides KVM, and asking it is most of the work.
    if Path("/sys/class/misc/kvm").exists():
        run("mknod", "/dev/kvm", "c", "10", "232")
    basis = json.loads(run("pebsprobe", "--json").stdout)["capabilities"]["pebs"]["basis"]
    pair = ["/usr/bin/pebsprobe", "check", "pebs"], ["/usr/bin/virt-host-validate", "qemu"]
    report(f"check pebs ({basis}) : virt-host-validate qemu", *race(*pair, 15, block=20), 0.1)
    report("the same, each run right after the peer", *race(*pair, 300), 0.1)
    Path("/dev/kvm").unlink(missing_ok=True)


def usual_domain(scale=1):
    disk = """\
    <disk type='file' device='disk'>
      <driver name='qemu' type='qcow2'/>
      <source file='/var/lib/libvirt/images/a.qcow2'/>
      <target dev='vda' bus='virtio'/>
    </disk>
"""
    return domain().replace("</devices>", "\n" + disk * 25 * scale + "</devices>")


def hook():
    Path("plain.xml").write_text(usual_domain().replace("pebs", "vmx"))
    arguments = ["guest", "prepare", "begin", "-"]
    report(
        "hook, not opted in : /bin/true",
        *race([HOOK, *arguments], ["/bin/true", *arguments], 2000, stdin="plain.xml"),
        1.2,
    )


def define():
    uuid = "<uuid>5eed0000-0000-4000-8000-000000000001</uuid>"
    Path("request.xml").write_text(tcg_domain(extra=uuid))
    Path("stock.xml").write_text(translate(tcg_domain(extra=uuid)).stdout)
    write_policy("<rule domain='web*' unmet='degrade'/>")
    daemon, times = Libvirtd(), {"request.xml": [], "stock.xml": []}
    for _ in range(20):
        for name, preload in (("request.xml", None), ("stock.xml", "")):
            daemon.start(preload)
            virsh("define", name)
            times[name] += [once(["/usr/bin/virsh", "define", name]) for _ in range(15)]
            daemon.stop()
    report(
        "virsh define : translated XML without the shim",
        *map(statistics.median, times.values()),
        1.25,
    )


def translate_():
    POLICY.unlink(missing_ok=True)
    for scale in (1, 10, 100):
        Path("sized.xml").write_text(usual_domain(scale))
        size = Path("sized.xml").stat().st_size // 1000
        report(
            f"translate, {size} kB : xmllint",
            *race(
                ["/usr/bin/pebsprobe", "translate", "--from", ICE_LAKE, "sized.xml"],
                ["/usr/bin/xmllint", "sized.xml"],
                200,
            ),
            1.5,
        )


def private_mib(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@contextmanager
def pebsprobed() -> Iterator[subprocess.Popen[bytes]]:
    broker = subprocess.Popen(
        ["dbus-daemon", "--system", "--nofork", "--nopidfile"], stderr=subprocess.DEVNULL
    )
    wait_until(Path("/run/dbus/system_bus_socket").exists)
    daemon = subprocess.Popen(["pebsprobed"], stderr=subprocess.DEVNULL)
    wait_until(lambda: run(BUS_CALLS, 1, status=None).returncode == 0)
    yield daemon
    for process in (daemon, broker):
        process.terminate()
        process.wait()
    Path("/run/dbus/system_bus_socket").unlink(missing_ok=True)


def bus():
    with pebsprobed() as daemon:
        before = private_mib(daemon.pid)
        times = subprocess.check_output([BUS_CALLS, "500000"]).split()
        report("GetCapability : Peer.Ping", *map(float, times), 1.2, "µs")
        after = private_mib(daemon.pid)
        report("private memory after 10^6 calls : at start", after, before, 1.05, "MiB")


def flood() -> None:
    program = shutil.copy(BUS_CALLS.with_name("bus-flood"), "/run")
    for kind in ("no-reply", "reply"):
        with pebsprobed() as daemon:
            flooder = subprocess.Popen([program, kind, usual_domain()], **NOBODY)
            end, slowest = time.monotonic() + 8, 0.0
            while time.monotonic() < end:
                slowest = max(slowest, float(subprocess.check_output([BUS_CALLS]).split()[0]))
            assert flooder.poll() is None
            flooder.kill()
            flooder.wait()
            peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[0]
            report(f"GetCapability in a flood ({kind}) : the limit", slowest / 1000, 50, 1)
            report("the daemon's peak memory : the limit", int(peak) / 1024, 32, 1, "MiB")


def linear() -> None:
    """Inputs near a limit against a quarter of their size. Quadratic time would give 16."""
    record = "<p:record xmlns:p='urn:pebsprobe:domain' version='1' request='require'/>"
    nest = "".join(f"<n{n}:a xmlns:n{n}='u{n}'>" for n in range(250))
    unnest = "".join(f"</n{n}:a>" for n in reversed(range(250)))
    commandline = "<commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>"
    inputs = {
        "policy rules": lambda n: f"<policy version='1'>{'<rule/>' * n}</policy>",
        "repeated records": lambda n: domain(extra=f"<metadata>{record * (n // 4)}</metadata>"),
        "prefixed elements": lambda n: domain(extra=nest + "<n0:b/>" * n + unnest),
        "xml:id": lambda n: domain(extra="".join(f"<a xml:id='i{i}'/>" for i in range(n // 2))),
        "QEMU arguments": lambda n: domain(
            extra=commandline + "<arg value='-S'/>" * (n // 2) + "</commandline>"
        ),
    }
    Path("guest.xml").write_text(domain())
    for name, make in inputs.items():
        commands = []
        for count in (380000, 95000):
            Path(f"{count}.xml").write_text(make(count))
            files = ["guest.xml", "--policy"] * (name == "policy rules") + [f"{count}.xml"]
            commands.append(["/usr/bin/pebsprobe", "translate", "--from", ICE_LAKE, *files])
        report(f"{name}, near the limit : a quarter", *race(*commands, 3), 6)


def fleet():
    captures = [path.read_text() for path in sorted(DATA.glob("captures/emulated-*"))]
    for folder, count in (("few", 10000), ("many", 100000)):
        Path(folder).mkdir()
        for n in range(count):
            Path(f"{folder}/{n}").write_text(
                captures[n % len(captures)].replace("localhost", f"host{n}")
            )

    few = ["/usr/bin/pebsprobe", "fleet", "few"]
    report(
        "fleet, 10,000 captures : jq empty",
        *race(few, ["/usr/bin/jq", "empty", *Path("few").iterdir()], 7),
        1,
    )
    report(
        "the same with --for autofdo",
        *race([*few, "--for", "autofdo"], ["/usr/bin/jq", "empty", *Path("few").iterdir()], 7),
        1,
    )
    report("fleet, 100,000 : 10,000", *race([*few[:2], "many"], few, 9), 11)
    peak = run("/usr/bin/time", "-f%M", *few, "--json").stderr
    report("fleet --json, 10,000, peak memory : the limit", int(peak) / 1024, 64, 1, "MiB")


def domains() -> None:
    """Real QEMU domains that are off, and running ones of libvirt's test driver."""
    daemon = Libvirtd()
    daemon.start()
    write_policy(capture=ICE_LAKE_MODULES)
    for uri, state in (("qemu:///system", "stored"), (TEST_DRIVER, "running")):
        connection = libvirt.open(uri)
        for number in range(1000):
            if state == "stored":
                connection.defineXML(tcg_domain(name=f"guest{number}"))
            else:
                connection.defineXML(domain(name=f"guest{number}")).create()
        dumps = "; ".join(f"dumpxml guest{number}" for number in range(1000))
        report(
            f"domains, 1,000 {state} : virsh list and dumpxml",
            *race(
                ["/usr/bin/pebsprobe", "domains", "-c", uri, "--from", ICE_LAKE_MODULES],
                ["/usr/bin/virsh", "-c", uri, f"list --all; {dumps}"],
                9,
            ),
            2,
        )
        for each in connection.listAllDomains():
            each.undefine()
        connection.close()
    daemon.stop()


BENCHMARKS = {
    function.__name__.rstrip("_"): function
    for function in (check, hook, define, translate_, bus, flood, linear, fleet, domains)
}

with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    print(f"{'':52}{'ours':>9}{'peer':>9}{'ratio':>11}{'limit':>7}")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
