# SPDX-License-Identifier: LGPL-2.1-or-later
"""Guests in the shapes that Proxmox and KubeVirt give them. Neither of the two is here itself."""

import json
import shlex

import image
from cache import ROOT
from steps import PRECISE_LOADS, define, locked_mib, record_split, selftest, start, states

DATA = ROOT / "tests/data"


def check_it_samples(host, guest):
    assert locked_mib(host) >= 320
    assert record_split(guest, PRECISE_LOADS, 2003, 20).total() > 950
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
    # Last, since it also tries what stock KVM refuses.
    assert states(selftest(guest))["pebs"] == "yes"


def install_pve_qemu(host, version):
    """The lab has no dpkg, so a script stands in."""
    host.write("/usr/bin/dpkg-query", f"#!/bin/sh\nprintf {version}\n")
    host.run("chmod +x /usr/bin/dpkg-query")


def test_the_printed_args_give_a_guest_that_samples(boot):
    host = boot("icelake-sp")
    # Without what only Proxmox's own QEMU knows: -id, and the +pve of the machine type.
    own = (
        "-cpu kvm64,enforce,+kvm_pv_eoi,+kvm_pv_unhalt,+lahf_lm,+sep "
        "-device virtio-balloon-pci,id=balloon0,bus=pci.0,addr=0x3,free-page-reporting=on "
        "-machine type=pc"
    )
    shown = f"/usr/bin/kvm -id 100 -m 320 {own}+pve0"
    host.write("shown", shown)
    install_pve_qemu(host, "9.2.0-7")
    args = host.run("pebsprobe proxmox shown 2>/dev/null").removeprefix("args: ").strip()
    host.write("shown", f"{shown} {args}")
    assert "PEBS granted" in host.run("pebsprobe proxmox --start shown")

    query = "qom-get /machine/peripheral/balloon0 free-page-reporting"
    answer = host.run(
        f"printf '{query}\\nquit\\n' | qemu-system-x86_64 -enable-kvm {own} {args} "
        "-S -nodefaults -display none -monitor stdio"
    )
    assert "\nfalse" in answer

    check_it_samples(host, host.start_qemu(f"-enable-kvm {own} {args}"))
    host.stop_qemu()
    install_pve_qemu(host, "9.2.0-6")
    assert "[proxmox-qemu-saves]" in host.run("pebsprobe proxmox --start shown", status=1)
    host.load_kvm("stock", "ept=0")
    assert "[ept-disabled]" in host.run("pebsprobe proxmox --start shown", status=1)


def test_xml_from_the_hook_gives_a_guest_that_samples(boot):
    files = image.Archive()
    files.copy_programs("/usr/bin/dbus-daemon")
    files.copy("/usr/share/dbus-1/system.conf")
    files.copy(ROOT / "contrib/kubevirt/onDefineDomain", "/usr/bin/onDefineDomain")
    host = boot("icelake-sp", libvirt=True, extra=files)

    boots = f"""<kernel>/guest/vmlinux</kernel><initrd>/guest/initrd</initrd>
        <cmdline>{image.COMMAND_LINE}</cmdline></os>"""
    talks = """<serial type="file"><source path="/run/guest.console"></source></serial>
        <serial type="pipe"><source path="/run/guest"></source></serial></devices>"""
    xml = (
        (DATA / "constructed-kubevirt-domain.xml").read_text().replace("default_profiler", "guest")
    )
    host.write("kubevirt.xml", xml.replace("</os>", boots).replace("</devices>", talks))
    overhead = {"memLock": "Required", "addedOverhead": "2Gi"}
    vmi = {
        "metadata": {"annotations": {"pebsprobe.org/requests": "pebs"}},
        "spec": {"domain": {"memory": {"guest": "320Mi", "reservedOverhead": overhead}}},
    }
    # As in a sidecar, its user cannot open /dev/kvm.
    hook = f'onDefineDomain --vmi {shlex.quote(json.dumps(vmi))} --domain "$(cat kubevirt.xml)"'
    host.write("hook", hook)
    assert "[node-capture-missing]" in host.run("as-nobody sh hook", status=1)

    host.run(
        "mkdir -p /run/dbus /run/pebsprobe; echo messagebus:x:99:99::/:/bin/false >>/etc/passwd; "
        "dbus-daemon --system --nosyslog"
    )
    host.run("pebsprobed --capture /run/pebsprobe/node.json >/dev/null 2>&1 &")
    host.run("until [ -e /run/pebsprobe/node.json ]; do usleep 10000; done")
    translated = host.run("as-nobody sh hook 2>/dev/null")

    # KubeVirt's libvirt has neither our shim nor our hook.
    host.run("rm /etc/libvirt/hooks/qemu.d/pebsprobe; mkfifo /run/guest.in /run/guest.out")
    # The least limit that KubeVirt would set, in KiB.
    host.run(f"(ulimit -l {(320 + 268 + 2048) * 1024}; libvirtd --daemon)")
    define(host, translated)
    check_it_samples(host, start(host))
