# SPDX-License-Identifier: LGPL-2.1-or-later
"""What an operator does to guests that really have PEBS."""

import json
import re

import image
import our_qemu
from steps import define, domain, set_policy, start, take

OURS = "qemu-system-x86_64-pebs"
FILES = f"/usr/bin/{OURS} /var/lib/pebsprobe-qemu"


def small(name, policy="require"):
    """It locks 464 MiB, and is only ever started paused."""
    xml = re.sub(r"<(uuid|kernel|initrd|cmdline|serial)\b.*", "", domain(policy))
    return xml.replace(">guest<", f">{name}<").replace(">320<", ">64<")


def test_a_teams_guests_share_one_limit(boot_ours):
    host = boot_ours("icelake-sp", libvirt=True)
    set_policy(host, "<rule domain='team-*' lock-limit='1000M'/>")
    host.run("start-libvirtd")
    for name in ("team-a", "team-b", "team-c", "other"):
        define(host, small(name))
    define(host, small("team-d", "optional"))

    host.run("virsh -q start --paused other; virsh -q start --paused team-a")
    both = host.run("for n in b c; do virsh -q start --paused team-$n & done; wait")
    assert both.count("[lock-exceeds-policy]") == 1
    [waiting] = {"team-b", "team-c"} - set(host.run("virsh list --name").split())

    host.run("virsh -q start --paused team-d")
    assert "<locked/>" not in host.run("virsh dumpxml team-d")
    assert "<locked/>" in host.run("virsh dumpxml --inactive team-d")

    # The status files alone must do, as they have to once the claims are old.
    host.run("rm /run/pebsprobe-claims/*")
    assert "928 MiB locked already" in host.run(f"virsh -q start --paused {waiting}", status=1)
    host.run(f"virsh -q destroy team-a; virsh -q start --paused {waiting}")


def test_a_guest_is_enabled_drained_and_reverted(boot_ours):
    files = our_qemu.add_to(image.Archive())
    files.copy_programs("/usr/bin/diff")
    host = boot_ours("icelake-sp", files, libvirt=True)
    host.run(f"mv {FILES} /tmp; hostname here; start-libvirtd")
    plain = re.sub("<feature policy.*?/>", "", domain()).replace("host-passthrough", "host-model")
    define(host, plain)
    written = host.run("virsh dumpxml guest")

    def change(arguments):
        [row] = host.json(f"pebsprobe domains {arguments}")["domains"]
        assert row["error"] is None
        return row["changed"], row["power_cycle"]

    def drain():
        capture = host.json("pebsprobe capture")
        for name, more in (("twin", {}), ("basic", {"kvm.msr.0x345": "0x24c5"})):
            facts = capture["facts"] | {"hostname": name} | more
            host.write(f"{name}.json", json.dumps(capture | {"facts": facts}))
        [row] = host.json("pebsprobe domains --drain twin.json basic.json")["guests"]
        return [each["reason"] for each in row["hosts"]]

    assert change("--enable guest") == (True, False)
    assert take(start(host), 1009, 100900)["right"] >= 99
    assert drain() == ["live-migration"] * 2 and change("--refresh") == (False, False)

    host.run(f"mv {OURS} /usr/bin; mv pebsprobe-qemu /var/lib")
    assert change("--refresh") == (True, True) and OURS in host.run(
        "virsh dumpxml --inactive guest"
    )
    host.run("virsh -q destroy guest")
    assert take(start(host), 1009, 100900)["right"] >= 99
    assert drain() == [None, "other-pool"] and change("--refresh") == (False, False)

    host.run("pebsprobe verify")
    assert 'verify_result{state="yes"} 1\n' in host.run("pebsprobe export prometheus")
    host.run(f"virsh -q destroy guest; rm -r {FILES}")
    host.wait_until_kvm_is_unused()
    host.load_kvm("stock")
    assert "verify_outdated 1\n" in host.run("pebsprobe export prometheus")
    assert change("--revert guest") == (True, False) and host.run("virsh dumpxml guest") == written
    start(host)
