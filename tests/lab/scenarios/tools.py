# SPDX-License-Identifier: LGPL-2.1-or-later
"""A trial for each of other people's tools, boiled down to what its result holds."""

import base64
import gzip
import re
import tempfile
import time
from pathlib import Path

import tool_files
from cache import run
from recipes import Result
from steps import lift_throttling

ROUNDS = 600000


def is_newer_than_the_tools(shell):
    """Sapphire Rapids. The events that are used here are the same as Ice Lake's."""
    return "model\t\t: 143" in shell.run("cat /proc/cpuinfo")


def record_and_replay(shell):
    """A replay that is one branch off ends in an error. To reach a signal it takes an overflow."""
    rr = "rr -A 'Intel Icelake'" if is_newer_than_the_tools(shell) else "rr"
    recorded = shell.run(f"{rr} record branchy {5 * ROUNDS} 4000")
    assert shell.run(f"{rr} replay -a") == recorded
    events = re.findall(r"event:`(\w+).*ticks:(\d+)", shell.run("rr dump"))
    signals = sum(name == "SIGNAL" for name, _ in events)
    assert signals > 10, signals
    return Result({"ticks": int(events[-1][1])})


def papi(shell):
    settings = "LIBPFM_FORCE_PMU=icx" if is_newer_than_the_tools(shell) else ""
    presets = re.findall(r"(?m)^PAPI_\w+", shell.run(f"{settings} papi_avail -a"))
    output = shell.run(f"{settings} papi_command_line PAPI_TOT_INS PAPI_TOT_CYC PAPI_BR_INS")
    counts = {name: int(count) for name, count in re.findall(r"(PAPI_\w+) : \s*(\d+)", output)}
    assert len(counts) == 3 and all(counts.values()), output
    return Result(counts | dict.fromkeys(presets, 1) | counts)


def likwid(shell):
    """It writes the registers itself, and without -f stops at those that perf has used."""
    shell.run("[ -d /sys/module/msr ] || insmod /modules/msr.ko")
    output = shell.run("likwid-perfctr -f -O -C 0 -g BRANCH workload split 400")
    counts = dict(re.findall(r"(?m)^(\w+),(?:FIXC\d|PMC0),(\d+)", output))
    assert len(counts) >= 4 and "0" not in counts.values(), output
    return Result({name: int(count) for name, count in counts.items()})


def toplev(shell):
    output = shell.run(
        "python3 /opt/pmu-tools/toplev -l2 -v -x, --no-desc --no-uncore workload misses 1500"
    )
    shares = dict(re.findall(r"(?m)^([\w.]+),([\d.]+),% Slots", output))
    assert len(shares) == 12, output
    return Result(shares={"Retiring": 0} | {name: float(each) for name, each in shares.items()})


def bpftrace(shell):
    hot_a, hot_b = shell.json("workload labels")["loads"]
    output = shell.run(
        "bpftrace -c '/usr/bin/workload split 400' -e 'hardware:instructions:100003 "
        f'/reg("ip") >= {hot_a} && reg("ip") < {2 * hot_b - hot_a}/ '
        f'{{ @[reg("ip") < {hot_b}] = count(); }}\''
    )
    colder, hotter = (int(count) for _, count in sorted(re.findall(r"@\[(\d)\]: (\d+)", output)))
    return Result({"samples": colder + hotter}, {"hot_a": 100 * hotter / (colder + hotter)})


def fetch_recording(shell, options, folder):
    """As people do, it is recorded on the one machine and converted on another."""
    lift_throttling(shell)
    shell.run(f"rm -f perf.data; perf record --no-bpf-event -m 1024 {options} branchy {ROUNDS}")
    data = base64.b64decode(shell.run("gzip <perf.data | base64"))
    (folder / "perf.data").write_bytes(gzip.decompress(data))
    return folder / "perf.data"


def check_still_computes(optimised):
    assert run(optimised, ROUNDS) == run(tool_files.branchy(), ROUNDS)


def bolt(shell):
    with tempfile.TemporaryDirectory() as name:
        folder, program = Path(name), tool_files.branchy()
        data = fetch_recording(shell, "-e cycles:u -j any,u -c 30011", folder)
        # It goes by its name, and with the version in that it is llvm-bolt.
        run("/usr/lib/llvm-19/bin/perf2bolt", "-p", data, "-o", folder / "profile", program)
        options = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-dyno-stats"]
        log = run(
            "llvm-bolt-19", program, "-o", folder / "new", "-data", folder / "profile", *options
        ).decode()
        check_still_computes(folder / "new")
    before = int(re.search(r"(\d+) : taken branches\n", log)[1])
    saved = -float(re.search(r": taken branches \((\S+)%\)", log)[1])
    assert saved > 5
    return Result({"taken branches": before}, {"fewer afterwards": saved}, tolerance=2)


def autofdo(shell):
    with tempfile.TemporaryDirectory() as name:
        folder, program = Path(name), tool_files.branchy()
        data = fetch_recording(shell, "-b -e br_inst_retired.near_taken:uppp -c 4001", folder)
        profile = folder / "profile"
        options = [f"--binary={program}", f"--perfdata={data}", "--format=text", "-o", profile]
        run("llvm-profgen-19", *options)
        tool_files.compile_branchy(folder / "new", f"-fprofile-sample-use={profile}")
        check_still_computes(folder / "new")
        code = [
            run("objdump", "-dj.text", each).split(b"\n", 3)[3]
            for each in (program, folder / "new")
        ]
        assert code[0] != code[1]
        weights = {
            name: int(n) for name, n in re.findall(r"(?m)^(\w+):(\d+):", profile.read_text())
        }
    total = sum(weights.values())
    shares = {name: 100 * weights[name] / total for name in ("often", "choose", "seldom")}
    return Result(shares=shares, tolerance=2)


def perf_test(shell, numbers):
    """What each test and each of its parts comes to, by its number and name."""
    shell.run("grep -q tracefs /proc/mounts || mount -t tracefs none /sys/kernel/tracing")
    # Busybox's shell prefers its own commands, whose options differ.
    shell.run("ln -sf /usr/bin/dash /bin/sh")
    output = ""
    for number in numbers:
        output += (result := shell.run(f"perf test {number} 2>&1", status=None))
        print(time.strftime("%T"), result, end="")
    rows = re.findall(r"(?m)^ *([\d.]+): (.*?) *: (Ok|Skip|FAILED)", output)
    return {f"{number} {name}": result for number, name, result in rows}


def perf_test_names(shell):
    return dict(re.findall(r"(?m)^ *(\d+): (.*)", shell.run("perf test list 2>&1")))
