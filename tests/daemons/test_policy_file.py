# SPDX-License-Identifier: LGPL-2.1-or-later
"""The policy in /etc, which every front end reads."""

import os
import shlex
from pathlib import Path

import libvirt
import pytest
from support import (
    ICE_LAKE,
    POLICY,
    SKYLAKE,
    domain,
    gets_pebs,
    pebsprobe,
    record_of,
    run,
    translate,
    write_policy,
)

QEMU = "qemu-system-x86_64"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_without_opting_in_it_comes_out_byte_for_byte(encoding):
    POLICY.write_text("broken")
    extra = "<!-- <feature name='pebs'/> --><metadata><a:b xmlns:a='urn:a'><pebs/></a:b></metadata>"
    saved = domain(False, name="pebs", extra=extra).replace("\n", "\r\n").encode(encoding)
    result = pebsprobe("translate", input=saved)
    assert (result.stdout, result.stderr) == (saved, b"")


def test_the_policy_file_is_used_and_its_mistakes_are_located():
    write_policy(
        "<rule unmet='degrade' lbr='allow' leaks='allow'/>",
        capture=os.path.relpath(SKYLAKE, POLICY.parent),
    )
    assert record_of(pebsprobe("translate", input=domain()).stdout).get("tier") == "lbr"
    Path("mine.xml").write_text("<policy version='1'>\n<rule lock='maybe'/></policy>")
    assert (
        "mine.xml:2: lock must be" in translate(domain(), "--policy", "mine.xml", status=2).stderr
    )


def test_a_pattern_matches_characters_in_libvirt_too(test_driver):
    write_policy("<rule domain='caf?-*' pebs='deny'/>", ICE_LAKE)
    with pytest.raises(libvirt.libvirtError, match="policy-denies"):
        test_driver.defineXML(domain(name="café-1"))
    assert gets_pebs(test_driver.defineXML(domain(name="caféé-1")).XMLDesc())


def test_a_denial_holds_on_a_system_without_locales():
    def status(rules, name):
        write_policy(rules)
        script = f"mount -t tmpfs none /usr/lib/locale; exec pebsprobe translate --from {ICE_LAKE}"
        command = ["unshare", "--mount", "sh", "-ec", script]
        return run(*command, input=domain(name=name), status=None).returncode

    assert status("<rule domain='caf?' pebs='deny'/>", "café") == 1
    assert status("<rule pebs='deny'/><rule domain='caf??' pebs='allow'/>", "café") == 1
    assert status("<rule domain='caf?' pebs='deny'/>", "web") == 0


def test_a_line_without_pebs_passes_untouched():
    words = ["printf", "<%s>", "-cpu", "host,migratable=off", "-append", "it's $pebs=on", ""]
    write_policy("<broken/>")
    assert pebsprobe("qemu", "--", *words).stdout == run(*words).stdout
    assert (
        shlex.split(pebsprobe("qemu", "--print", "--from", ICE_LAKE, "--", *words).stdout) == words
    )


def test_real_qemu_runs_the_degraded_line_and_no_dry_run_counts():
    write_policy(capture=ICE_LAKE)
    options = ["-nodefaults", "-display", "none", "-S", "-monitor", "stdio"]
    result = pebsprobe(
        "qemu", "--", QEMU, "-cpu", "qemu64,pebs=optional", *options, input="info status\nquit\n"
    )
    assert "paused" in result.stdout and "[guest-not-kvm]" in result.stderr
    assert (
        "PEBS refused"
        in pebsprobe("qemu", "--", QEMU, "-cpu", "host,pebs=on", *options, status=1).stderr
    )
