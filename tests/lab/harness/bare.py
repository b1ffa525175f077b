# SPDX-License-Identifier: LGPL-2.1-or-later
"""Steps for bare-guest.c, and its answers."""

import json

EVTSEL0, FIXED0, CAPABILITIES, FIXED_CTRL, GLOBAL_CTRL = 0x186, 0x309, 0x345, 0x38D, 0x38F
PEBS_ENABLE, DATA_CFG, LATENCY, PMC0, DS_AREA = 0x3F1, 0x3F2, 0x3F6, 0x4C1, 0x600
DEBUGCTL, GLOBAL_STATUS, STATUS_RESET, STATUS_SET, IN_USE = 0x1D9, 0x38E, 0x390, 0x391, 0x392
OFFCORE0, OFFCORE1, FRONTEND, SLOTS, METRICS = 0x1A6, 0x1A7, 0x3F7, 0x30C, 0x329
OFFMODULE0, PEBS_BASE, PEBS_INDEX, CFG_A0, CFG_C0 = 0x3E0, 0x3F4, 0x3F5, 0x1901, 0x1903
LBR_CTL, LBR_DEPTH, XSS, MISC_ENABLE, OWED = 0x14CE, 0x14CF, 0xDA0, 0x1A0, 0x4B564DFE
BASELINE, HAS_METRICS, LBR_FORMAT = 1 << 14, 1 << 15, 0x3F
MEMORY, GPRS, XMM, LBR = 1, 2, 4, 0x1F000008
ALL_LOADS, SLOW_LOADS = 0x81D0, 0x01CD
DS_AT = 0x2000  # as in vm.c


def step(name, *numbers):
    return ":".join([name, *(f"{number:x}" for number in numbers)])


def counter(index, event=ALL_LOADS, adaptive=True, period=1000):
    """Programs a general counter, or from index 32 a fixed one, to count in ring 0."""
    if index < 32:
        control = step("write", EVTSEL0 + index, event | 0x430000 | adaptive << 34)
    else:
        control = step("write", FIXED_CTRL, (1 | adaptive << 32) << 4 * (index - 32))
    value = PMC0 + index if index < 32 else FIXED0 + index - 32
    return [step("reload", index, period), step("write", value, (1 << 48) - period), control]


def enable(*indexes):
    mask = sum(1 << index for index in indexes)
    return [step("write", PEBS_ENABLE, mask), step("write", GLOBAL_CTRL, mask)]


def run(shell, *steps):
    return [json.loads(line) for line in shell.run(f"bare-guest {' '.join(steps)}").splitlines()]


def without_adaptive(shell):
    """The steps of a VMM that takes basic PEBS where adaptive PEBS is on offer."""
    offered = run(shell, "offer")[0]["capabilities"]
    new = BASELINE | HAS_METRICS | (LBR_FORMAT if offered & LBR_FORMAT == LBR_FORMAT else 0)
    return [step("set", CAPABILITIES, 0), step("set", CAPABILITIES, offered & ~new)]


def losses(statistics):
    """The names of those that rose."""
    return [name for name, n in statistics.items() if n and ("pebs" in name or "withheld" in name)]


def sample(shell, *steps, loads=100500):
    """Runs the steps and then the loads. Returns the records, and the statistics that rose.

    The loads go half a period over, since each EPT violation delays a record by one event.
    """
    *_, records, statistics = run(shell, *steps, step("loads", loads), "statistics")
    return records, losses(statistics)
