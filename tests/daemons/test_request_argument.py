# SPDX-License-Identifier: LGPL-2.1-or-later
"""A request among QEMU's arguments, which is all that a user of TrueNAS can add to a domain."""

import re
import shlex
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from support import ICE_LAKE, feature, gets_pebs, record_of, translate, virsh, write_policy

QEMU = "http://libvirt.org/schemas/domain/qemu/1.0"


def truenas(line, kind="kvm", cpu='<cpu mode="custom">'):
    """Constructed, in the shape that TrueNAS writes."""
    arguments = "".join(f'<arg value="{word}" />' for word in shlex.split(line))
    return (
        f'<domain type="{kind}"><name>1_guest</name><os><type arch="i686">hvm</type></os>'
        f'{cpu}<topology sockets="1" cores="1" threads="1" /></cpu><vcpu>1</vcpu>'
        '<memory unit="M">32</memory><features><acpi /></features>'
        f'<commandline xmlns="{QEMU}">{arguments}</commandline><devices /></domain>'
    )


def arguments_of(xml):
    return [node.get("value") for node in ET.fromstring(xml).iter(f"{{{QEMU}}}arg")]


def test_the_fix_for_a_request_in_cpu_can_be_followed():
    told = translate(truenas("-cpu host,pebs=on"), status=1).stderr
    line = re.search(r"\[request-misspelled\].* QEMU arguments, add '(.*?)'", told)[1]
    assert gets_pebs(translate(truenas(line)).stdout)


@pytest.mark.parametrize(
    ("before", "after"), [("", ""), ("-no-reboot", "-smbios type=1"), ("-cpu host", "")]
)
@pytest.mark.parametrize("requests", ["pebs", "pebs-mem=optional,lbr=disable", "counters"])
def test_it_does_what_the_features_do(before, requests, after):
    features = ""
    for word in requests.split(","):
        name, _, policy = word.partition("=")
        features += f'<feature policy="{policy or "require"}" name="{name}"/>'
    by_argument = translate(truenas(f"{before} -pebsprobe {requests} {after}"))
    by_feature = translate(truenas(f"{before} {after}", cpu=f'<cpu mode="custom">{features}'))

    assert by_argument.stderr == by_feature.stderr and "granted" in by_argument.stderr
    assert arguments_of(by_argument.stdout) == arguments_of(by_feature.stdout)
    assert translate(by_argument.stdout).stdout == by_argument.stdout


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        ("-pebsprobe", "is empty"),
        ("-pebsprobe peps", "'peps' is no capability"),
        ("-pebsprobe pebs=on", "not 'on'"),
        ("-pebsprobe pebs -pebsprobe lbr", "a second argument"),
        ("--pebsprobe pebs", "the argument --pebsprobe"),
        ("-Pebsprobe=pebs", "the argument -Pebsprobe=pebs"),
    ],
)
def test_one_that_cannot_be_read_is_refused(line, detail):
    told = translate(truenas(line), status=1).stderr
    assert "[request-misspelled]" in told and detail in told


def test_it_does_not_overrule_a_feature():
    both = truenas("-pebsprobe pebs", cpu=f"<cpu>{feature('disable')}")
    assert "a second pebs" in translate(both, status=1).stderr


def test_other_words_are_no_request():
    xml = truenas("-name pebsprobe -smbios type=1,serial=my-pebsprobe")
    assert translate(xml).stdout == xml


def test_libvirt_grants_it(test_driver):
    write_policy(capture=ICE_LAKE)
    stored = test_driver.defineXML(truenas("-pebsprobe pebs")).XMLDesc()
    assert gets_pebs(stored) and record_of(stored).get("tier") == "pebs"


def test_it_never_reaches_qemu_unnoticed(libvirtd):
    cpu = '<cpu mode="custom"><model>qemu64</model>'
    Path("guest.xml").write_text(truenas("-pebsprobe pebs=optional", "qemu", cpu))
    virsh("create", "guest.xml")
    assert record_of(virsh("dumpxml", "1_guest").stdout) is not None
    virsh("destroy", "1_guest")

    libvirtd.restart(preload="")
    assert "pebsprobe" in virsh("create", "guest.xml", status=1).stderr
