# SPDX-License-Identifier: LGPL-2.1-or-later
"""Uses of Intel PT through perf, on the host or in a guest."""

import hashlib

WITH_PT = "full_pmu=1 guest_pt=1"
VIA_PT = "-c 10000 -e '{intel_pt/branch=0/,cycles/aux-output/ppp}'"
OWN_BRANCHES = 'awk \'$3 == "=>" && $2 ~ /^(path|even|odd)$/ && $5 ~ /^(path|even|odd)$/ '


def expected_branches(calls):
    for number in range(calls, 0, -1):
        callee = "odd" if number.bit_count() % 2 else "even"
        yield from (f"path {callee}", f"{callee} path", *["path path"] * (number > 1))


def check_branches(shell, calls):
    """Of the last recording. Returns how often the trace was left for the kernel or the host."""
    shell.run("perf script --itrace=be -F ip,sym,addr >branches")
    assert shell.run("grep -i error branches | head", status=None) == ""
    found = shell.run(OWN_BRANCHES + "{print $2, $5}' branches | tee own | md5sum; wc -l <own")
    text = "".join(f"{branch}\n" for branch in expected_branches(calls))
    assert found.split() == [hashlib.md5(text.encode()).hexdigest(), "-", str(3 * calls - 1)]
    return int(shell.run("grep -cE ' (path|even|odd) => +0 ' branches", status=None))


def check_path(shell, options="", calls=4000):
    shell.run(f"profile {options} -e intel_pt//u workload path {calls}")
    return check_branches(shell, calls)
