# SPDX-License-Identifier: LGPL-2.1-or-later
"""What worked with a past release works today. The data is in tests/released."""

import json
import xml.etree.ElementTree as ET

import pytest
import released
from support import ROOT, domain, passes_schema, pebsprobe, record_of, translate

RELEASES = sorted(path.parent for path in (ROOT / "tests/released").glob("*/promised.json"))
# Words for people, and lists that a corrected or more complete result may change.
FREE = {"message", "fix", "explanation", "warnings", "unread"}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def promised(release, part):
    return json.loads((release / "promised.json").read_text())[part]


def broken(old, new, path=""):
    """The places where new lacks a key of old, or says something else."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{path}/{key} is gone"
            elif key not in FREE:
                yield from broken(old[key], new[key], f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for item in old:
            if all(any(broken(item, candidate)) for candidate in new):
                yield f"{path} lacks {item}"
    elif old != new:
        yield f"{path} was {old!r} and is {new!r}"


def test_every_name_is_still_there(release):
    today = released.names(release)
    for kind, names in promised(release, "names").items():
        assert names and set(names) - set(today[kind]) == set(), kind


def test_every_call_has_the_same_status_and_answer(release):
    for call, old in promised(release, "answers").items():
        assert list(broken(old, released.answer(call, release))) == [], call


@pytest.mark.parametrize("name", released.REQUESTS)
def test_a_stored_domain_opens_whole_and_is_written_alike(release, name):
    request, stored = ((release / f"{name}{end}").read_text() for end in (".request.xml", ".xml"))
    host = release / f"{released.REQUESTS[name][0]}.json"
    assert pebsprobe("translate", "--reverse", input=stored).stdout == request
    assert translate(stored, host=host).stdout == stored == translate(request, host=host).stdout


def test_the_first_release_can_read_the_record_of_any_domain_with_pebs_alone():
    """It passes over elements that it does not know, and holds the rest to its schema."""
    stored = translate(domain(cpu="<cpu><model>Icelake-Server-noTSX</model>")).stdout
    record = record_of(stored)
    unknown = [child for child in record if child.tag.endswith("adjustment")]
    for child in unknown:
        record.remove(child)
    assert unknown and passes_schema(
        ET.tostring(record), ROOT / "tests/released/7f2aa6c/record.rng"
    )
