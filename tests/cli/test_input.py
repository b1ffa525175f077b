# SPDX-License-Identifier: LGPL-2.1-or-later
"""Unusual sizes and names in what translate is given."""

import os
from pathlib import Path

import pytest
from support import domain, gets_pebs, policy_option, run, translate


@pytest.mark.parametrize(
    "shape", ["<a>{}</a>", "<a b='{}'/>", "<a><![CDATA[{}]]></a>", "<!--{}-->", "<?a {}?>"]
)
def test_any_part_may_be_as_large_as_the_input(shape):
    part = shape.format("x" * (15 << 20))
    result = translate(domain(extra=part), status=None)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(part) == 1 and gets_pebs(result.stdout.replace(part, ""))


@pytest.mark.parametrize("depth", [255, 256, 257, 100000])
def test_the_limit_on_depth_is_that_of_libxml2(depth):
    xml = domain(extra="<a>" * depth + "</a>" * depth)
    parses = run("xmllint", "--noout", "-", input=xml, status=None).returncode == 0
    assert ("depth" in translate(xml, status=0 if parses else 2).stderr) != parses


@pytest.mark.parametrize(
    "name",
    [
        "my guest.xml",
        " old guests/a  b .xml ",
        "tab\t.xml",
        "two\nlines.xml",
        '"quoted".xml',
        "back\\slash.xml",
        "café 1.xml",
        os.fsdecode(b"caf\xe9.xml"),
    ],
    ids=ascii,
)
def test_patch_finds_the_file_that_the_diff_names(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(domain())
    run("patch", "--batch", "--silent", "-p0", input=translate("", "--diff", name).stdout)
    assert Path(name).read_text() == translate(domain()).stdout


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    ("pattern", "name", "matches"),
    [
        ("caf?-*", "café-1", True),
        ("caf??-*", "café-1", False),
        ("caf[éè]-1", "café-1", True),
        ("caf[!é]*", "cafè-1", True),
        ("caf[!é]*", "café-1", False),
        ("caf[à-ü]-1", "café-1", True),
        ("caf[[:alpha:]]-1", "café-1", True),
        ("*[é]*", "cafè", False),
        ("??", "東京", True),
        ("db-?", "db-🦊", True),
        ("caf[é]", "cafe", False),
    ],
    ids=ascii,
)
def test_a_pattern_matches_characters(locale, pattern, name, matches):
    environment = os.environ | {"LC_ALL": locale}
    policy = policy_option(f"<rule domain='{pattern}' pebs='deny'/>")
    translate(domain(name=name), *policy, status=int(matches), env=environment)

    flavor = (
        "<metadata><instance xmlns='http://openstack.org/xmlns/libvirt/nova/1.1'>"
        f"<flavor name='{name}'/></instance></metadata>"
    )
    policy = policy_option(f"<rule flavor='{pattern}' pebs='deny'/>")
    translate(domain(extra=flavor), *policy, status=int(matches), env=environment)
