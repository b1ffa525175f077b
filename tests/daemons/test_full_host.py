# SPDX-License-Identifier: LGPL-2.1-or-later
"""A command line on a host whose memory is taken."""

import shlex

import pytest
from huge_pages import GIB, on_a_full_host

QEMU = "qemu-system-x86_64"


@pytest.mark.parametrize(
    ("options", "fits"),
    [
        ("-mem-path huge", True),
        ("-M memory-backend=m -object memory-backend-file,id=m,size=1G,mem-path=huge/new", True),
        ("-M memory-backend=m -object memory-backend-memfd,id=m,size=1G,hugetlb=on", True),
        (
            "-M memory-backend=m -object "
            """'{"qom-type": "memory-backend-memfd", "size": 1073741824, "hugetlb": true}' """,
            True,
        ),
        ("-M memory-backend=m -object memory-backend-memfd,size=1G,hugetlb,hugetlbsize=1G", False),
        ("-M memory-backend=m -object memory-backend-memfd,size=1G", False),
        ("-mem-path /dev/shm", False),
        ("", False),
    ],
)
def test_memory_in_huge_pages_is_counted_once(options, fits):
    words = ["pebsprobe", "qemu", "--", QEMU, "-cpu", "host,pebs", "-m", "1G"]
    told = on_a_full_host(*words, *shlex.split(options), ready=GIB)
    assert ("[lock-exceeds-rest]" not in told) == fits
