# SPDX-License-Identifier: LGPL-2.1-or-later
"""PEBS through every way of saving and moving a guest, with our QEMU."""

import image
import pytest
from cache import run
from figures import note
from moving import (
    HERE,
    PEER,
    Recorder,
    libvirt_trace,
    migrate,
    options_of,
    start_domain,
    times_pebs_was_on,
)
from our_qemu import PATH
from recipes import Result, stat
from steps import lift_throttling, reported_samples, sampler, set_policy, start_recording, take
from tracing import VIA_PT, WITH_PT

DISK = "<disk><driver type='qcow2'/><source file='/disk'/><target dev='hda'/></disk>"
BOTH = pytest.mark.parametrize("kvm", ["stock", "ours"])


@pytest.mark.parametrize(
    ("kvm", "cpu"),
    [("stock", "<cpu mode='host-model'>"), ("ours", "<cpu mode='host-passthrough'>")],
)
def test_saving(boot_movable, tmp_path, kvm, cpu):
    run("qemu-img", "create", "-f", "qcow2", tmp_path / "disk", "1M")
    files = image.Archive()
    files.copy(tmp_path / "disk", "/disk")
    host = boot_movable(kvm, extra=files, libvirt=True)
    host.run("start-libvirtd")
    recorder = Recorder(start_domain(host, cpu, DISK), kvm)
    print(kvm, cpu)

    with recorder.across("save, and a restore that other modules have refused"):
        host.run("virsh -q save guest saved")
        other = "stock" if kvm == "ours" else "ours"
        reload(host, other)
        refusal = host.run("virsh -q restore saved", status=1)
        # On the mediated PMU, stock KVM has no PEBS at all.
        causes = ["[kvm-mediated-pmu]"] if host.mediated else ["[other-pool]", "adaptive PEBS"]
        assert all(cause in refusal for cause in causes), refusal
        reload(host, kvm)
        host.run("virsh -q restore saved && rm saved")
    assert times_pebs_was_on(libvirt_trace(host, HERE)) == 2

    for what, commands in {
        "managedsave": "managedsave guest; start guest",
        "snapshot": "snapshot-create-as guest s; destroy guest; snapshot-revert guest s",
    }.items():
        with recorder.across(what):
            assert "error" not in host.run(f"virsh -q '{commands}'")
        assert times_pebs_was_on(libvirt_trace(host, HERE)) == 2
    assert host.kernel_complaints() == ""


def reload(host, kvm):
    host.wait_until_kvm_is_unused()
    host.load_kvm(kvm, options_of(kvm))


def move_and_step_in(host, source, target, options, command):
    """Runs a virsh command once a move is copying memory. Returns what the move has printed."""
    return host.run(
        f"{migrate(source, target, f'--bandwidth 8 {options}')} >moved 2>&1 & "
        # virsh is slow here, so first wait for the connection to QEMU's port.
        "until grep -qE ':C00. 01 ' /proc/net/tcp; do usleep 50000; done; "
        f"until virsh -q -c {source} domjobinfo guest | grep -qE 'Data processed: +[0-9.]+ MiB'; "
        f"do usleep 50000; done; virsh -q -c {source} {command} guest >/dev/null; "
        "wait $!; cat moved"
    )


def check_refusals(host):
    """Both daemons share one KVM, so the other CPU and the unsafe host are constructed."""
    host.run(f"virsh -q dumpxml --migratable guest | sed 's|{PATH}|/usr/bin/kvm|' >stock.xml")
    host.run("ln -s qemu-system-x86_64 /usr/bin/kvm")
    assert "[guest-emulator]" in host.run(migrate(HERE, PEER, "--xml stock.xml"), status=1)

    host.run("virsh -q dumpxml --migratable guest | sed 's/0x606a0/0x806f0/' >other.xml")
    refusal = host.run(migrate(HERE, PEER, "--xml other.xml"), status=1)
    assert "[other-pool]" in refusal and "booted on Sapphire Rapids" in refusal

    peer, ept = "nsenter -m -t $(cat /run/peer/pid)", "/sys/module/kvm_intel/parameters/ept"
    host.run(f"echo N >/tmp/no && {peer} mount --bind /tmp/no {ept}")
    assert "[ept-disabled]" in host.run(migrate(HERE, PEER), status=1)
    host.run(f"{peer} umount {ept}")


@pytest.mark.parametrize(
    ("kvm", "cpu"),
    [("stock", "<cpu mode='host-passthrough'>"), ("ours", "<cpu mode='host-model'>")],
)
def test_live(boot_movable, kvm, cpu):
    host = boot_movable(kvm, libvirt=True, patience=900)
    host.run("start-libvirtd && virsh -q version && start-peer")
    recorder = Recorder(start_domain(host, cpu), kvm)
    print(kvm, cpu)

    host.run("pebsprobe capture >here.json; virsh -q dumpxml guest >running.xml")
    [row] = host.json("pebsprobe fleet here.json --domain running.xml")["hosts"]
    assert row["domain"]["outcome"] == "granted"

    with recorder.across("refused and cancelled moves"):
        check_refusals(host)
        assert "canceled" in move_and_step_in(host, HERE, PEER, "", "domjobabort")

    with recorder.across("pre-copy"):
        host.run(migrate(HERE, PEER))
    assert times_pebs_was_on(libvirt_trace(host, PEER)) == 2

    with recorder.across("post-copy"):
        assert move_and_step_in(host, PEER, HERE, "--postcopy", "migrate-postcopy").strip() == ""
    assert times_pebs_was_on(libvirt_trace(host, HERE)) == 2
    assert "loadvm_postcopy_handle_run" in libvirt_trace(host, HERE)
    assert host.kernel_complaints() == ""


# Offsets in the sections of QEMU's stream: the version, and then the fields.
PMU, PEBS = "cpu/msr_architectural_pmu", "cpu/pebsprobe"
GLOBAL_STATUS, COUNTERS, PEBS_ENABLE, OWED_RECORDS, DEBUGCTL = 20, 60, 12, 36, 44
TIMED = 1 << 17
AS_TYPED = "-cpu Icelake-Server,pmu=true,pebs=true"
SHARED_RAM = (
    "-enable-kvm -smp 2 -M pc,memory-backend=ram -trace 'kvm_pebs_*' -monitor pipe:/run/monitor "
    "-object memory-backend-file,id=ram,size=320M,mem-path=/dev/shm/ram,share=on"
)


class SharedRamGuest:
    """Moves to a new QEMU that maps the same RAM, so that only the devices' state is copied."""

    def __init__(self, host, cpu=AS_TYPED):
        self.host = host
        self.cpu = cpu
        host.run("mkfifo /run/monitor.in /run/monitor.out; cat 0<>/run/monitor.out >/dev/null &")
        host.run(f"start-guest pebsprobe qemu -- {PATH} {SHARED_RAM} {cpu}")
        self.guest = host.guest
        lift_throttling(self.guest)

    def monitor(self, *commands):
        lines = "\\n".join(["migrate_set_capability x-ignore-shared on", *commands])
        self.host.run(f"printf '{lines}\\n' >/run/monitor.in")

    def save(self):
        self.monitor('migrate "exec:cat >/tmp/state"', "quit")
        self.host.wait_until_kvm_is_unused()

    def load(self, program=PATH, cpu=None):
        """Returns what QEMU has traced, or why it has given up."""
        self.host.run(
            f"{program} {SHARED_RAM} {cpu or self.cpu} -m 320 -nodefaults -display none "
            "-incoming defer -serial file:/run/guest.console -serial pipe:/run/guest "
            "-kernel /guest/vmlinux >/run/guest.log 2>&1 &"
        )
        self.monitor('migrate_incoming "exec:cat /tmp/state"')
        return self.host.run(
            "until grep -qE 'loaded cpu=1|load of migration failed' /run/guest.log; "
            "do usleep 20000; done; cat /run/guest.log"
        )

    def field(self, section, offset, value=None):
        new = "" if value is None else f"{value:x}"
        return int(self.host.run(f"saved-field state {section} {offset} {new}"), 16)

    def save_with_pebs_on(self):
        """Returns the PEBS counter of the first vCPU."""
        self.save()
        while not (enabled := self.field(PEBS, PEBS_ENABLE)):
            self.load()
            self.save()
        return enabled.bit_length() - 1


def check_hidden_states(moved, recorder):
    with recorder.across("an owed record"):
        counter = moved.save_with_pebs_on()
        moved.field(PMU, COUNTERS + 8 * counter, 0)
        if owed := moved.field(PEBS, OWED_RECORDS):
            moved.field(PEBS, OWED_RECORDS, owed | 1 << counter)
        assert "kvm_pebs_owed_record" in moved.load()

    with recorder.across("an undelivered interrupt"):
        # A vCPU that was saved inside its handler is owed none.
        for _ in range(10):
            moved.save_with_pebs_on()
            moved.field(PMU, GLOBAL_STATUS, moved.field(PMU, GLOBAL_STATUS) | 1 << 62)
            if "kvm_pebs_owed_interrupt" in (trace := moved.load()):
                break
        assert "kvm_pebs_owed_interrupt" in trace


def pass_through_kvm(moved):
    """Loads the state and saves it again, without letting the guest run."""
    trace = moved.load(cpu=f"{moved.cpu} -S")
    moved.save()
    return trace


def check_a_record_stays_owed_while_pebs_is_off(moved, counter):
    """Linux clears PEBS_ENABLE whenever it changes an event."""
    owed = 1 << 63 | 1 << counter
    moved.field(PMU, COUNTERS + 8 * counter, 0)
    moved.field(PEBS, PEBS_ENABLE, 0)
    moved.field(PEBS, OWED_RECORDS, owed)
    pass_through_kvm(moved)
    assert (moved.field(PEBS, PEBS_ENABLE), moved.field(PEBS, OWED_RECORDS)) == (0, owed)


def check_an_owed_interrupt_freezes(moved):
    """Bits 11 and 12 of DEBUGCTL ask for bits 58 and 59 of the status."""
    moved.host.run("cp state unchanged")
    for asked in range(4):
        moved.host.run("cp unchanged state")
        moved.field(PEBS, DEBUGCTL, asked << 11)
        moved.field(PMU, GLOBAL_STATUS, 1 << 62)
        assert "kvm_pebs_owed_interrupt" in pass_through_kvm(moved)
        assert moved.field(PMU, GLOBAL_STATUS) == 1 << 62 | asked << 58


def test_what_is_owed_arrives_whole(boot_movable):
    moved = SharedRamGuest(boot_movable("ours"))
    # With so long a period, no vCPU is saved inside its handler.
    start_recording(moved.guest, f"taskset 1 {sampler(1 << 30, 1 << 40)}")
    counter = moved.save_with_pebs_on()
    check_an_owed_interrupt_freezes(moved)
    check_a_record_stays_owed_while_pebs_is_off(moved, counter)


def check_qemu_refuses_by_itself(moved, recorder):
    with recorder.across("streams that QEMU has refused"):
        moved.save()
        assert "'pebs-abi'" in moved.load(cpu="-cpu Icelake-Server,pmu=true")
        moved.host.wait_until_kvm_is_unused()
        # Its first field is the CPU's signature.
        booted_on = moved.field("pebs-abi", 8)
        moved.field("pebs-abi", 8, booted_on & 0xFFFFFFFF | 0x806F0 << 32)
        assert "CPU family and model 0x806f0 at the source" in moved.load()
        moved.host.wait_until_kvm_is_unused()
        moved.field("pebs-abi", 8, booted_on)
        moved.load()


def check_branches(moved, debugctl=0x801):
    """Every entry is the loop's one branch, so the filter for user space has moved too."""
    guest = moved.guest
    guest.run(
        "rm -f loading done; (profile -e instructions:u -c 1000003 -j any,u loads >result; "
        "touch done) & until [ -e loading ]; do usleep 1000; done; usleep 20000"
    )
    moved.save()
    assert f"debugctl={debugctl:#x}" in moved.load()
    result = guest.run(
        "usleep 200000; killall loads; until [ -e done ]; do usleep 1000; done; cat result"
    )
    stacks = guest.run("perf script -F brstack | tail -n 100").splitlines()
    whole = sum(stack.count(f"/0x{result.split()[0]}/") >= 30 for stack in stacks)
    print(f"  branches: {whole} of the last {len(stacks)} samples are the loop's")
    assert whole >= 98


def check_counts(moved, recipe):
    """The work goes on after the move, with the PMU as the guest had programmed it before."""
    unmoved = recipe(moved.guest)
    assert unmoved.is_like(recipe(MovedMidway(moved))), unmoved


class MovedMidway:
    """The guest as a shell, which is moved twice while it runs the workload."""

    def __init__(self, moved):
        self.moved = moved

    def run(self, command):
        guest = self.moved.guest
        if "workload" not in command:
            return guest.run(command)
        # Held on a vCPU of its own, the task is never switched out to have its events set again.
        guest.run(f"rm -f done; (taskset 2 {command} >result 2>&1; touch done) &")
        guest.run("until pidof workload; do usleep 1000; done")
        for _ in range(2):
            self.moved.save()
            self.moved.load()
        guest.run("[ ! -e done ]")
        return guest.run("until [ -e done ]; do usleep 10000; done; cat result")


def count_with_extra_registers(shell):
    events = "LLC-loads:u,cpu/event=0xc6,umask=1,frontend=0x500206,name=frontend/u"
    counts = stat(shell, f"-e {events} workload stores 12000")
    assert len(counts) == 2 and min(counts.values()) > 160_000_000
    return Result(counts, tolerance=0.1)


def count_topdown(shell):
    events = "{slots,topdown-retiring,topdown-fe-bound,topdown-be-bound}:u"
    counts = stat(shell, f"-e '{events}' workload stores 12000")
    assert len(counts) == 4 and min(counts.values()) > 160_000_000
    return Result(counts, tolerance=5)


@pytest.mark.parametrize("profile", ["icelake-sp", "sapphire-rapids"])
def test_counts_and_branches_move_too(boot_movable, profile):
    host = boot_movable("ours", profile)
    moved = SharedRamGuest(host)
    check_counts(moved, count_with_extra_registers)
    check_counts(moved, count_topdown)
    check_branches(moved, 0x800 if host.profile.golden_cove else 0x801)
    assert moved.guest.kernel_complaints() == host.kernel_complaints() == ""

    moved.save()
    host.load_kvm("ours", "adaptive_pebs=1 topdown=1 arch_lbr=1")
    assert "off-core and front-end support 0x3 at the source" in moved.load()


def test_a_guest_that_was_saved_without_timed_records_resumes(boot_movable):
    """The modules of the last release did not offer them on Linux 6.12."""
    moved = SharedRamGuest(boot_movable("ours", "granite-rapids"))
    moved.save()
    booted_with = moved.field("pebs-abi", 8)
    assert booted_with & TIMED
    moved.field("pebs-abi", 8, booted_with & ~TIMED)
    assert "failed" not in moved.load()
    assert take(moved.guest, 10007, 1_000_000)["right"] == 99


def sample_through_pt(shell):
    shell.run(f"profile {VIA_PT.replace('10000', '200003')} workload split 2000")
    samples = reported_samples(shell, "--itrace=o")
    print(f"  through PT: {samples['hot_a']} and {samples['hot_b']} samples")
    assert samples["hot_b"] > 1000
    return Result({"samples": samples["hot_a"] + samples["hot_b"]})


def test_a_trace_and_its_records_move_too(boot_movable):
    host = boot_movable("ours", "sierra-forest")
    host.load_kvm("ours", WITH_PT)
    moved = SharedRamGuest(host, "-cpu host,pebs=true,intel-pt=on")
    check_counts(moved, sample_through_pt)
    assert "enable=0x2000" in host.run("cat /run/guest.log")
    assert moved.guest.kernel_complaints() == host.kernel_complaints() == ""

    moved.save()
    assert "Intel PT support 0x1 at the source" in moved.load(
        cpu="-cpu host,pebs=true,intel-pt=off"
    )


@BOTH
def test_many_moves_and_hidden_states(boot_movable, kvm):
    host = boot_movable(kvm)
    # Stock KVM's LBR is hidden otherwise.
    set_policy(host, "<rule leaks='allow'/>")
    moved = SharedRamGuest(host)
    recorder = Recorder(moved.guest, kvm, busy=True)
    print(kvm)

    check_hidden_states(moved, recorder)
    check_qemu_refuses_by_itself(moved, recorder)
    check_branches(moved)

    traces = []
    with recorder.across("50 moves"):
        while len(traces) < 50:
            moved.save()
            # Linux turns PEBS off on a vCPU that runs anything else.
            if times_pebs_was_on(trace := moved.load()):
                traces.append(trace)
    if kvm == "ours":
        note(host, "The same across 50 moves, with our modules", recorder.kept)
    owed = [sum(f"owed_{what}" in trace for trace in traces) for what in ("record", "interrupt")]
    print("  of those, {} had a record owed and {} an interrupt".format(*owed))
    assert moved.guest.kernel_complaints() == host.kernel_complaints() == ""
