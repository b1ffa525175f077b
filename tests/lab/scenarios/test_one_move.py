# SPDX-License-Identifier: LGPL-2.1-or-later
"""One full live move with our QEMU. The slow scenario `move` has the rest."""

import our_qemu
from cache import run
from figures import note
from marks import on_profiles
from moving import (
    HERE,
    NAMED,
    PEER,
    Recorder,
    libvirt_trace,
    migrate,
    start_domain,
    times_pebs_was_on,
)


@on_profiles("icelake-sp", slow=["granite-rapids"])
def test_a_guest_with_a_named_model_moves_while_it_records(boot_movable, profile):
    host = boot_movable("ours", profile, libvirt=True)
    host.run("start-libvirtd && virsh -q version && start-peer")
    guest = start_domain(host, NAMED)
    assert "Icelake-Server</model>" in host.run("virsh -q dumpxml guest")

    recorder = Recorder(guest, "ours")
    with recorder.across("pre-copy"):
        host.run(migrate(HERE, PEER))
    note(host, "Samples across a live move / those of an unmoved guest", recorder.kept)
    assert times_pebs_was_on(libvirt_trace(host, PEER)) == 2
    assert host.kernel_complaints() == ""


def test_our_files_are_in_the_style_of_qemu():
    files = sorted(our_qemu.SOURCE.glob("kvm/*"))
    run("perl", our_qemu.folder() / "checkpatch.pl", "--no-tree", "-q", "--strict", "-f", *files)
