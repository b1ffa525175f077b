# SPDX-License-Identifier: LGPL-2.1-or-later
"""Everyday uses of perf, each boiled down to what its result holds."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from steps import PRECISE_LOADS

SPLIT = "workload split 40"
UPDATES = "-q -B -N --no-bpf-event -c 1009 workload stores 40"
NEAR_TAKEN = "cpu/event=0xc4,umask=0x20/upp"


@dataclass
class Result:
    counts: dict = field(default_factory=dict)
    shares: dict = field(default_factory=dict)  # in percent
    tolerance: float = 1  # percent of a count, and points of a share
    sparse: bool = False  # shares that are well below the tolerance are left out

    def is_like(self, other) -> bool:
        return (
            self.counts.keys() == other.counts.keys()
            and (self.sparse or self.shares.keys() == other.shares.keys())
            and all(
                abs(other.counts[k] - n) <= n * self.tolerance / 100 for k, n in self.counts.items()
            )
            and all(
                abs(other.shares.get(k, 0) - self.shares.get(k, 0)) <= self.tolerance
                for k in self.shares | other.shares
            )
        )

    def beside(self, other) -> str:
        """The first figure of each."""
        if self.counts and "precision" not in self.counts:
            name = next(iter(self.counts))
            return f"{name} {self.counts[name]:,} / {other.counts[name]:,}"
        name = next(iter(self.shares))
        return f"{name} {self.shares[name]:.1f}% / {other.shares[name]:.1f}%"

    def __str__(self):
        counts = [f"{name} {count}" for name, count in self.counts.items()]
        return ", ".join(counts + [f"{name} {share:.1f}%" for name, share in self.shares.items()])


def stat(shell, arguments):
    """The count of each event. One that was not counted is left out."""
    rows = [line.split(",") for line in shell.run(f"perf stat -x, {arguments}").splitlines()]
    return {row[2].removesuffix(":u"): int(row[0]) for row in rows if row[0].isdigit()}


def tally(shell, command):
    """How often each line of the output occurs, by its words."""
    lines = shell.run(f"{command} | awk 'NF {{n[$0]++}} END {{for (s in n) print n[s], s}}'")
    counts = Counter()
    for count, *words in map(str.split, lines.splitlines()):
        counts[tuple(words)] += int(count)
    return counts


def script(shell, fields):
    return tally(shell, f"perf script --comms workload -F {fields}")


def percent(samples, wanted):
    return 100 * sum(n for words, n in samples.items() if wanted(words)) / (samples.total() or 1)


def shares_of(samples, *names):
    return {name: percent(samples, lambda words, name=name: name in words) for name in names}


def detailed_statistics(shell):
    counts = stat(shell, "--all-user -d workload misses 300")
    names = (
        "instructions",
        "branches",
        "L1-dcache-loads",
        "L1-dcache-load-misses",
        "LLC-loads",
        "LLC-load-misses",
    )
    return Result({name: counts[name] for name in names if name in counts})


def topdown(shell):
    """Sapphire Rapids has the parts of each share after these four."""
    values = shell.run("perf stat --all-user -x, --topdown workload stores 200").strip().split(",")
    names = [
        "retiring",
        "bad speculation",
        "front end",
        "back end",
    ]
    names += [f"part {n + 1}" for n in range(len(values) - 5)]
    return Result(shares=dict(zip(names, map(float, values[:-1]), strict=True)))


def slots(shell):
    return Result(stat(shell, f"-e slots:u {SPLIT}"))


def multiplexing(shell):
    events = ",".join(f"cpu/event=0xd0,umask=0x81,name=loads{n}/u" for n in range(8))
    counts = stat(shell, f"-e {events} workload split 400")
    return Result({"fewest": min(counts.values()), "most": max(counts.values())}, tolerance=3)


def pmu_name(shell):
    return shell.run("cat /sys/bus/event_source/devices/cpu/caps/pmu_name").strip()


def offcore(shell):
    core = pmu_name(shell)
    event = "0x2a" if core.endswith(("rapids", "cove")) else "0xb7"
    values = (1 << 62 | 1, 1 << 32 | 1) if core == "panthercove" else (0x10001, 0x3F803C0001)
    reads, hits = (
        f"cpu/event={event},umask=1,config1={value:#x},name={name}/u"
        for name, value in zip(("reads", "hits"), values, strict=True)
    )
    return Result(stat(shell, f"-e {reads},{hits} workload stores 100"))


def frontend(shell):
    mask = 3 if pmu_name(shell) in ("granite_rapids", "panthercove") else 1
    shell.run(f"profile -e cpu/event=0xc6,umask={mask},frontend=0x500206/upp -c 4001 {SPLIT}")
    samples = script(shell, "ip,sym")
    branches = {f"{loop + 12:x}" for loop in shell.json("workload labels")["loads"]}
    on_branch = percent(samples, lambda words: words[0] in branches)
    return Result(
        {"samples": samples.total()}, shares_of(samples, "hot_a") | {"on the branch": on_branch}
    )


def precision(shell):
    return {
        "precision": int((re.findall(r"precise_ip: (\d)", shell.run("perf evlist -v")) or [0])[0])
    }


def at_default_rate(shell, event, rounds=1200):
    """The number of samples follows the clock here. A guest's exits take time, and silicon less."""
    for length in (rounds, 20 * rounds):
        shell.run(f"profile {event} workload split {length}")
        samples = script(shell, "ip,sym")
        in_loops = Counter({words: n for words, n in samples.items() if "hot_" in words[-1]})
        if not 0 < in_loops.total() <= 800:
            break
    assert in_loops.total() > 800
    return Result(precision(shell), shares_of(in_loops, "hot_a", "hot_b"), tolerance=6)


def call_graph(shell, option):
    shell.run(f"profile -e instructions:upp -c 20011 {option} workload calls 40")
    # A sample is a paragraph, with a line for each frame.
    samples = tally(shell, """perf script -F ip,sym | awk -v RS= '{print $2 "<" $4}'""")
    callers = shares_of(samples, "leaf<caller_a", "leaf<caller_b")
    return Result({"samples": samples.total()}, callers)


def in_memory(shell):
    """Tells whether an address is in the array, at a given offset in its cache line."""
    start, end = shell.json("workload labels")["memory"]
    return lambda address, offset=0: int(address, 16) in range(start + offset, end, 64)


def data_addresses(shell):
    shell.run(f"profile -e {PRECISE_LOADS} -c 1009 -d workload misses 40")
    samples, inside = script(shell, "addr"), in_memory(shell)
    return Result(
        {"addresses": len(samples)},
        {"in the array": percent(samples, lambda words: inside(words[0]))},
    )


def registers(shell):
    """RSI walks the array while RDI counts its lines down."""
    shell.run(f"profile -e {PRECISE_LOADS} -c 1009 -Isi,di workload misses 40")
    end = shell.json("workload labels")["memory"][1]
    samples = script(shell, "iregs")

    def is_at_the_load(words):
        si, di = (int(word[3:], 16) for word in words[-2:])
        return si + 64 * di == end

    return Result({"samples": samples.total()}, {"in step": percent(samples, is_at_the_load)})


def branches(shell, options):
    shell.run(f"profile {options} {SPLIT}")
    pairs = tally(shell, "perf script -F brstack | tr -s ' ' '\\n' | cut -d/ -f1,2")
    loops = zip(("hot_a", "hot_b"), shell.json("workload labels")["loads"], strict=True)
    shares = {
        name: percent(pairs, lambda words, top=top: words[0] == f"{top + 12:#x}/{top:#x}")
        for name, top in loops
    }
    return Result({"branches": pairs.total()}, shares)


def memory(shell, kind, offset):
    shell.run(f"rm -f perf.data; perf mem -t {kind} record --all-user {UPDATES}")
    weight = ",weight" if kind == "load" else ""
    samples, inside = script(shell, f"addr,data_src{weight},ip,sym"), in_memory(shell)
    samples = Counter({words: n for words, n in samples.items() if words[-1] == "update"})

    def details(words):
        return f"source {words[1]}" + (f" and weight {words[-3]}" if weight else "")

    shares = {"in the array": percent(samples, lambda words: inside(words[0], offset))}
    for found in set(map(details, samples)):
        shares[found] = percent(samples, lambda words, found=found: details(words) == found)
    return Result({"samples": samples.total()}, shares)


def cache_to_cache(shell):
    """On Sapphire Rapids the loads and the stores both need the first counter, and take turns."""
    record = "perf c2c record -u -- -q -B -N --no-bpf-event -c 4001 workload stores 2000"
    shell.run(f"rm -f perf.data; {record}")
    report = shell.run("perf c2c report --stats")
    loads, stores, from_memory = (
        int(re.search(rf"  {name} +: +(\d+)", report)[1])
        for name in ("Load Operations", "Store Operations", "Load Local DRAM")
    )
    assert loads and stores
    shares = {"loads": loads / (loads + stores), "of them from DRAM": from_memory / loads}
    return Result({"samples": loads + stores}, {k: 100 * n for k, n in shares.items()}, tolerance=4)


def leader_sampling(shell):
    """Each sample of the leader has what the others have counted since the last."""
    shell.run(f"profile -e '{{instructions:upp,branches:u}}:S' -c 100003 {SPLIT}")
    totals = Counter()
    for (period, event), n in script(shell, "period,event").items():
        totals[event.split(":")[0]] += n * int(period)
    return Result(dict(sorted(totals.items())))


def several_precise_events(shell):
    events = ("instructions:upp", "cpu/event=0xd0,umask=0x81,name=loads/upp", "branches:upp")
    shell.run(f"profile -e {','.join(events)} -c 10007 {SPLIT}")
    samples = script(shell, "event,ip,sym")
    loads = {f"{address:x}" for address in shell.json("workload labels")["loads"]}
    counts = Counter()
    for words, n in samples.items():
        counts[words[0].split(":")[0]] += n
    of_loads = Counter({words: n for words, n in samples.items() if words[0].startswith("loads")})
    on_load = percent(of_loads, lambda words: words[1] in loads)
    return Result(dict(sorted(counts.items())), {"loads on the load": on_load})


def large_pebs(shell):
    """With a fixed period and few fields, many records share one interrupt."""

    def interrupts():
        return int(shell.run("grep PMI /proc/interrupts").split()[1])

    before = interrupts()
    shell.run(f"profile -e instructions:uppp -c 2003 --no-timestamp {SPLIT}")
    assert interrupts() - before < 100
    samples = script(shell, "ip,sym")
    return Result({"samples": samples.total()}, shares_of(samples, "hot_a", "hot_b"))


def kernel_samples(shell):
    """Host and guest run the same kernel at the same address."""
    shell.run("profile -a -e instructions:kpp -c 20011 workload syscalls 300000")
    pages = Counter()
    for (ip,), n in script(shell, "ip").items():
        pages[(ip[:-3],)] += n
    busiest = sorted(page for (page,), n in pages.items() if n > pages.total() / 100)
    assert busiest and all(page.startswith("ffff") for page in busiest)
    return Result({"samples": pages.total()}, shares_of(pages, *busiest), tolerance=4, sparse=True)


# These run with the kernel's limits on the sampling rate.
AT_DEFAULT_RATE: dict[str, Callable] = {
    "stat -d": detailed_statistics,
    "stat --topdown": topdown,
    "stat -e slots": slots,
    "stat, multiplexed": multiplexing,
    "stat, off-core events": offcore,
    "record": partial(at_default_rate, event=""),
    "record -e cycles:pp": partial(at_default_rate, event="-e cycles:pp"),
    "record -e cycles:P": partial(at_default_rate, event="-e cycles:P"),
    "record -e instructions:ppp": partial(at_default_rate, event="-e instructions:ppp"),
}
AT_SHORT_PERIODS: dict[str, Callable] = {
    "record -g": partial(call_graph, option="-g"),
    "record -d": data_addresses,
    "record -I": registers,
    "record -j any,u": partial(branches, options="-e instructions:u -c 100003 -j any,u"),
    "record --call-graph lbr": partial(call_graph, option="--call-graph lbr"),
    "record -e cycles:upp -b": partial(branches, options="-e cycles:upp -c 100003 -b"),
    "record -e br_inst_retired.near_taken:upp -b": partial(
        branches, options=f"-e {NEAR_TAKEN} -c 20011 -b"
    ),
    "record, a precise front-end event": frontend,
    "mem -t load": partial(memory, kind="load", offset=0),
    "mem -t store": partial(memory, kind="store", offset=8),
    "c2c": cache_to_cache,
    "record, a group with :S": leader_sampling,
    "record, three precise events": several_precise_events,
    "record, large PEBS": large_pebs,
    "record -a, the kernel": kernel_samples,
}
