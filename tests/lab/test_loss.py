# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest
from bare import ALL_LOADS, counter, enable, sample, step

VIRTUAL_LBR = 0x1B00  # perf keeps this number for itself, and refuses it as a precise event


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_no_loss_is_silent(boot_ours, profile):
    host = boot_ours(profile)
    first = [*counter(0), *enable(0)]
    records, lost = sample(host, *first)
    assert (records["records"], lost) == (100, [])

    provocations = {
        "pebs_cross_mapped": [*counter(2), *enable(2)],
        "pebs_not_scheduled": [step("host-pin", ALL_LOADS)] * 4 + first,
        "pebs_host_in_use": ["host-precise", *first],
        "pebs_create_failed": [*counter(0, VIRTUAL_LBR), *enable(0)],
    }
    for statistic, steps in provocations.items():
        records, lost = sample(host, *steps)
        assert (records["records"], lost) == (0, [statistic])

    short = [*counter(0, period=127), *enable(0)]
    ours = sample(host, *short, loads=127000)[0]["records"]
    assert ours >= 999

    # Switching this parameter drops every EPT entry.
    interruptions = (host.folder / "emulator.log").read_text().count("interrupted a record")
    host.run(
        "while :; do for v in force off; do "
        "echo $v >/sys/module/kvm/parameters/nx_huge_pages; usleep 500; "
        "done; done & echo $! >zapper"
    )
    # Each interruption delays all later records by an event or two.
    loads = 20000 * 1009 + 1000
    # Counter 1, since on Sapphire Rapids an owed record can come 127 events late on counter 0.
    second = [*counter(0, period=1 << 40), *counter(1, period=1009), *enable(0, 1)]
    records, lost = sample(host, *second, loads=loads)
    host.run("kill $(cat zapper)")
    interruptions = (host.folder / "emulator.log").read_text().count(
        "interrupted a record"
    ) - interruptions
    print(
        f"{profile}: {records['records']} of 20000 records, "
        f"{interruptions} interrupted by EPT violations"
    )
    assert (records["records"], lost) == (20000, [])
    assert interruptions > 180  # merely filling the buffer's pages makes 157
    assert host.kernel_complaints() == ""

    host.load_kvm("stock")
    stock = sample(host, *counter(0, adaptive=False, period=127), *enable(0), loads=127000)[0][
        "records"
    ]
    print(f"{profile}: period 127 gives {ours} of 1000 records, and {stock} on stock KVM")
