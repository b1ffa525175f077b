# SPDX-License-Identifier: LGPL-2.1-or-later
"""`pebsprobe verify`. The scenario `verdicts` holds it against a Linux guest on every profile."""

from contextlib import contextmanager

from bare import ALL_LOADS, step
from marks import on_profiles


def verify(host, user=""):
    """The exit status, and the reasons of what did not pass."""
    report = host.json(f"{user} pebsprobe verify")
    findings = report["capabilities"] | report["isolation"] | {"guest": report["guest"]}
    faults = {
        name: [reason["id"] for reason in finding["reasons"]]
        for name, finding in findings.items()
        if finding["state"] != "yes" and finding.get("promised", "yes") == "yes"
    }
    status = host.exchange(f"{user} pebsprobe verify")[0]
    assert status == {"yes": 0, "no": 1, "unknown": 3}[report["state"]]
    return status, faults


@contextmanager
def meanwhile(host, *steps):
    """A process of the host holds these perf events."""
    host.run(f"bare-guest {' '.join(steps)} wait >held & echo $! >holder")
    host.run("until [ -s held ]; do usleep 1000; done; rm held")
    yield
    host.run("kill $(cat holder); while [ -e /proc/$(cat holder)/fd/0 ]; do usleep 1000; done")


def writes_to_pebs_enable(host):
    """KVM's own trace of them, while verify runs."""
    trace = "/sys/kernel/tracing"
    host.run(f"[ -e {trace}/trace ] || mount -t tracefs none {trace}")
    host.run(f"echo >{trace}/trace; echo 1 >{trace}/events/kvm/kvm_msr/enable")
    said = host.json("pebsprobe verify")["pebs_enabled"]
    host.run(f"echo 0 >{trace}/events/kvm/kvm_msr/enable; grep -q msr_write {trace}/trace")
    writes = int(
        host.run(f"grep -cE 'msr_write (3f1|19.3 = 0x[8-f].{{15}})' {trace}/trace", status=None)
    )
    assert said == (writes > 0)
    return writes


def check_our_modules(host):
    assert verify(host) == (0, {})
    print(host.run("time pebsprobe verify"))
    assert writes_to_pebs_enable(host) > 0
    with meanwhile(host, "host-precise"):
        status, faults = verify(host)
        assert (status, faults["pebs"]) == (1, ["loss-host-in-use"])
        assert "(bare-guest (" in " ".join(host.run("pebsprobe verify", status=1).split())

    host.run("chmod 666 /dev/kvm")
    assert verify(host, "as-nobody") == (0, {})
    host.run("echo 3 >/proc/sys/kernel/perf_event_paranoid")
    not_run = {"branches": ["needs-root"], "records": ["needs-root"]}
    assert verify(host, "as-nobody") == (3, not_run)
    status, faults = verify(host, "ulimit -l 64; as-nobody")
    assert (status, faults["pebs"]) == (3, ["needs-root"])


def check_stock_kvm(host):
    assert verify(host) == (0, {})

    pinned = step("host-pin", ALL_LOADS)
    for steps, cause in (
        (["host-precise"], "loss-host-in-use"),
        ([pinned] * 4, "loss-not-scheduled"),
    ):
        with meanwhile(host, *steps):
            assert verify(host) == (1, {"pebs": [cause]})

    # On Sapphire Rapids alone, KVM asks for the first counter itself, and perf moves others away.
    with meanwhile(host, pinned):
        moved = host.profile_name == "sapphire-rapids"
        assert verify(host) == ((0, {}) if moved else (1, {"pebs": ["loss-cross-mapped"]}))


@on_profiles("icelake-sp", slow=["sapphire-rapids", "granite-rapids"])
def test_it_proves_a_sound_host_and_names_what_is_wrong(boot_ours, profile):
    host = boot_ours(profile)
    check_our_modules(host)
    host.load_kvm("ours", "full_pmu=1 unrestricted_guest=0")
    assert verify(host) == (0, {})
    host.load_kvm("stock")
    check_stock_kvm(host)

    # These offer PEBS, and are unsafe.
    host.load_kvm("leaky")
    assert verify(host)[1]["branch-group"] == ["kvm-adaptive-leak"]
    assert writes_to_pebs_enable(host) == 0
    host.load_kvm("stock", "ept=0")
    status, faults = verify(host)
    assert status == 1 and "counters" not in faults and writes_to_pebs_enable(host) == 0

    host.run("load-kvm stock enable_pmu=0")
    assert "[kvm-pmu-disabled]" in host.run("pebsprobe verify", status=1)
    assert host.kernel_complaints() == ""


def test_it_names_a_watchdog_that_is_in_the_way(boot):
    """By default the watchdog is on a fixed counter, which basic PEBS does not use."""
    host = boot("icelake-sp", kernel_options=f"nmi_watchdog=r{ALL_LOADS:x}")
    assert verify(host)[1]["pebs"] == ["nmi-watchdog"]
    host.run("echo 0 >/proc/sys/kernel/nmi_watchdog")
    assert "pebs" not in verify(host)[1]


def test_it_finds_a_stale_address(boot_ours):
    assert verify(boot_ours("icelake-sp-stale")) == (1, {"memory-group": ["cpu-stale-address"]})


def test_it_never_enables_pebs_on_skylake(boot):
    host = boot("skylake-sp")
    assert writes_to_pebs_enable(host) == 0
    text = host.run("pebsprobe verify", status=1)
    assert "PEBS was never enabled." in text and "[skylake-class]" in text
