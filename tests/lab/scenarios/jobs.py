# SPDX-License-Identifier: LGPL-2.1-or-later
"""A trial for each job of the product's table. A job works if its result is like the host's."""

from functools import partial

import recipes
from recipes import SPLIT, Result, script, shares_of, stat
from steps import PRECISE_LOADS, lift_throttling, take
from tracing import check_path


def plain_statistics(shell):
    return Result(stat(shell, f"-e cycles:u,instructions:u,branches:u {SPLIT}"))


def every_counter(shell):
    """The host takes turns where it has too few counters, and scales the counts up."""
    events = ",".join(f"cpu/event=0xc4,name=branches{n}/u" for n in range(8))
    return Result(stat(shell, f"-e cycles:u,{events} workload split 200"), tolerance=3)


def plain_record(shell):
    """As precise as perf finds that it can be."""
    result = recipes.at_default_rate(shell, "", rounds=1800)
    return Result(shares=result.shares, tolerance=result.tolerance)


def precise(shell, event, period):
    shell.run(f"profile -e {event} -c {period} {SPLIT}")
    samples = script(shell, "ip,sym")
    counts = {"samples": samples.total()} | recipes.precision(shell)
    return Result(counts, shares_of(samples, "hot_a", "hot_b"))


def precise_loads(shell):
    """Also of a task that sleeps, which has its counter reprogrammed at any point of a period."""
    result = precise(shell, PRECISE_LOADS, 2003)
    result.counts["of a task that sleeps"] = take(shell, 1009, 500, 600, 20000)["right"]
    return result


def tracing(shell):
    check_path(shell)
    return Result({"exact traces": 1})


AT_DEFAULT_RATE = {
    "perf-stat": plain_statistics,
    "perf-stat-full": every_counter,
    "perf-stat-d": recipes.detailed_statistics,
    "top-down": recipes.topdown,
    "perf-record": plain_record,
    "cycles-pp": recipes.AT_DEFAULT_RATE["record -e cycles:pp"],
    "instructions-ppp": recipes.AT_DEFAULT_RATE["record -e instructions:ppp"],
}
AT_SHORT_PERIODS = {
    "precise-loads": precise_loads,
    "instructions-pp": partial(precise, event="instructions:upp", period=10007),
    "perf-mem": recipes.AT_SHORT_PERIODS["mem -t load"],
    "perf-c2c": recipes.cache_to_cache,
    "branch-stacks": recipes.AT_SHORT_PERIODS["record -j any,u"],
    "tracing": tracing,
}


def try_jobs(shell):
    """The result of each job, or None where perf refuses it or its output is wrong."""

    def attempt(trial):
        try:
            return trial(shell)
        except (AssertionError, ValueError):
            # A machine that has crashed must not pass for one that refuses.
            shell.run("true")
            return None

    results = {job: attempt(trial) for job, trial in AT_DEFAULT_RATE.items()}
    lift_throttling(shell)
    return results | {job: attempt(trial) for job, trial in AT_SHORT_PERIODS.items()}
