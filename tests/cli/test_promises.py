# SPDX-License-Identifier: LGPL-2.1-or-later
"""What worked with a past release works today. The data is in tests/released."""

import json
import re
import shutil

import pytest
import released
from support import ROOT, SCHEMAS, domain, passes_schema, pebsprobe, translate

RELEASES = sorted(path.parent for path in (ROOT / "tests/released").glob("*/promised.json"))
# Words for people, and lists that a corrected or more complete result may change.
FREE = {"message", "fix", "explanation", "warnings", "unread"}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def without_leaks(release, tmp_path):
    """The release's files, with a KVM on each host that keeps the LBR apart.

    Where it does not, the "yes" for lbr was a wrong result, and so was all that followed from it.
    """
    folder = shutil.copytree(release, tmp_path / "release")
    for name, encoding in (("ice", "utf-8"), ("sky", "utf-8"), ("ice-utf16", "utf-16le")):
        capture = json.loads((folder / f"{name}.json").read_text(encoding))
        capture["facts"]["kvm_intel.pebsprobe_version"] = "0x2"
        capture["unread"].pop("kvm_intel.pebsprobe_version", None)
        (folder / f"{name}.json").write_text(json.dumps(capture), encoding)
    return folder


def promised(release, part):
    return json.loads((release / "promised.json").read_text())[part]


def without_record(value):
    """The record has its own versions, and its own test."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(?s)<pebsprobe:record.*</pebsprobe:record>", "", value)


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
    elif without_record(old) != without_record(new):
        yield f"{path} was {old!r} and is {new!r}"


def test_every_name_is_still_there(release, without_leaks):
    today = released.names(without_leaks)
    for kind, names in promised(release, "names").items():
        kept = {name for name in names if not name.startswith("pebsprobe_warning_info")}
        assert kept and kept - set(today[kind]) == set(), kind


def test_every_call_has_the_same_status_and_answer(release, without_leaks):
    for call, old in promised(release, "answers").items():
        assert list(broken(old, released.answer(call, without_leaks))) == [], call


@pytest.mark.parametrize("name", released.REQUESTS)
def test_a_stored_domain_opens_whole_and_is_written_alike(release, without_leaks, name):
    if not (release / f"{name}.xml").exists():
        pytest.skip("that release had no such request")
    request, stored = ((release / f"{name}{end}").read_text() for end in (".request.xml", ".xml"))
    assert pebsprobe("translate", "--reverse", input=stored).stdout == request
    for folder in (release, without_leaks):
        host = folder / f"{released.REQUESTS[name][0]}.json"
        today = translate(request, host=host).stdout
        again = translate(stored, host=host).stdout
        assert without_record(again) == without_record(today)
        assert pebsprobe("translate", "--reverse", input=again).stdout == request
    # That guest was shown a debug store without a record format.
    assert without_record(today) == without_record(stored) or name == "opted-out"


def test_a_stored_policy_opens(release):
    host, policy = release / "ice.json", release / "policy.xml"
    assert "saving=" in policy.read_text() and passes_schema(
        policy.read_text(), SCHEMAS / "policy.rng"
    )
    translate(domain(), "--policy", policy, host=host)
    assert (
        "[policy-denies]"
        in translate(domain(name="x"), "--policy", policy, host=host, status=1).stderr
    )
