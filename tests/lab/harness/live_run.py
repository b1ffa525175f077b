# SPDX-License-Identifier: LGPL-2.1-or-later
"""On the live image: `verify` and the recipes of `parity`, on each KVM, into one report."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from machine import Guest, Shell
from recipes import AT_DEFAULT_RATE, AT_SHORT_PERIODS, Result
from steps import lift_throttling

# By name: the modules, their options, and whether the NMI watchdog can stay on.
KVMS = {
    "stock": ("stock", "", 1),
    "ours": ("ours", "full_pmu=1", 1),
    "mediated": ("ours", "full_pmu=1 enable_mediated_pmu=1", 0),
}
# By way of pebsprobe, so that an unsafe host never gives the guest PEBS.
START = "start-guest pebsprobe qemu -- qemu-system-x86_64 -enable-kvm -cpu host,pebs=optional"
STOP = (
    "killall -9 qemu-system-x86_64; "
    "while grep -qsvx 0 /sys/module/kvm_intel/refcnt; do usleep 20000; done"
)
Outcomes = dict[str, Result | str]


class ThisHost(Shell):
    def exchange(self, command: str) -> tuple[int, str]:
        # Given a pipe, perf would write its recording there.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            status = subprocess.call(
                ["chroot", "/lab", "sh", "-c", f"cd /tmp; {command}"],
                env={"PATH": "/usr/sbin:/usr/bin:/bin", "HOME": "/root"},
                stdout=output,
                stderr=output,
            )
            output.seek(0)
            return status, output.read()


def follow_recipes(shell: Shell, revive: Callable[[], None]) -> Outcomes:
    """A recipe that fails leaves its message. On stock KVM some can crash the guest."""
    outcomes: Outcomes = {}
    for name, recipe in (AT_DEFAULT_RATE | AT_SHORT_PERIODS).items():
        try:
            if name in AT_SHORT_PERIODS:
                lift_throttling(shell)
            outcomes[name] = recipe(shell)
        except (AssertionError, LookupError, TypeError, ValueError) as error:
            outcomes[name] = repr(error)[-500:]
            revive()
    return outcomes


def as_json(outcomes: Outcomes) -> dict[str, Any]:
    return {
        name: {"error": outcome} if isinstance(outcome, str) else asdict(outcome)
        for name, outcome in outcomes.items()
    }


def try_guest(host: ThisHost, outside: Outcomes) -> dict[str, Any]:
    guest = Guest(host)

    def revive() -> None:
        if guest.exchange("true")[0]:
            host.run(STOP)
            host.run(START)

    host.run(START)
    inside = follow_recipes(guest, revive)
    like = [
        name
        for name, result in outside.items()
        if isinstance(result, Result)
        and isinstance(inside[name], Result)
        and result.is_like(inside[name])
    ]
    print(f"In a guest, {len(like)} of {len(outside)} uses of perf give the host's result.")
    return {"recipes": as_json(inside), "like_the_host": like, "log": guest.kernel_complaints()}


def try_kvm(host: ThisHost, name: str, outside: Outcomes) -> dict[str, Any]:
    modules, options, watchdog = KVMS[name]
    result: dict[str, Any] = {}
    try:
        host.run(f"echo {watchdog} >/proc/sys/kernel/nmi_watchdog", status=None)
        host.run(f"load-kvm {modules} '' '{options}'")
        result["verify"] = host.json("pebsprobe verify")
        print(f"Verified: {result['verify']['state']}")
        result["guest"] = try_guest(host, outside)
    except (AssertionError, ValueError) as error:
        result["error"] = str(error)[-500:]
        print(result["error"])
    host.run(STOP)
    return result | {"log": host.kernel_complaints()}


def main(path: Path) -> None:
    host = ThisHost()
    print("Profiling on the host.")
    outside = follow_recipes(host, lambda: None)
    runs = {}
    for name in KVMS:
        print(f"\nKVM: {name}")
        runs[name] = try_kvm(host, name, outside)

    # So the report is also what `pebsprobe --from` reads.
    first = runs["stock"].get("verify") or host.json("pebsprobe capture")
    path.write_text(
        json.dumps(first | {"recipes": as_json(outside), "runs": runs}, indent=2) + "\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
