# SPDX-License-Identifier: LGPL-2.1-or-later
"""A host whose memory is held already. Its figures are constructed, and its hugetlbfs is real."""

import os
from pathlib import Path

from support import run

GIB = 2**30


def on_a_full_host(*command, ready, reserved=0, **options):
    """Runs a start with 1 GiB of RAM left, and these bytes in 2 MiB pages. Returns its refusal."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    held = (total - GIB) // 1024
    Path("meminfo").write_text(f"\nHugepagesize: 2048 kB\nHugetlb: {held} kB\n")
    pool = Path("pools/hugepages-2048kB")
    pool.mkdir(parents=True, exist_ok=True)
    (pool / "free_hugepages").write_text(f"{ready >> 21}\n")
    (pool / "resv_hugepages").write_text(f"{reserved >> 21}\n")
    script = """
        mount --bind meminfo /proc/meminfo
        mount --bind pools /sys/kernel/mm/hugepages
        mkdir -p huge
        mount -t hugetlbfs -o pagesize=2M none huge
        exec "$@"
    """
    # With no KVM here every start is refused, and the reasons tell the cases apart.
    result = run("unshare", "--mount", "sh", "-ec", script, "-", *command, status=1, **options)
    assert "PEBS refused" in result.stderr
    return result.stderr
