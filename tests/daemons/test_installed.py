# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library, the manual, the completion, and an installation under another prefix."""

import ctypes
import re
import shlex
from pathlib import Path

import pytest
from support import (
    ICE_LAKE,
    ROOT,
    SANITIZED,
    SKYLAKE,
    domain,
    gets_pebs,
    pebsprobe,
    pebsprobe_json,
    run,
    translate,
)


def library_path():
    return Path(
        run("pkg-config", "--variable=libdir", "libpebsprobe").stdout.strip(), "libpebsprobe.so"
    )


def build(source):
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "libpebsprobe").stdout)
    sanitize = ["-fsanitize=address,undefined"] if SANITIZED else []
    run(
        "gcc",
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Werror",
        *sanitize,
        source,
        *flags,
        "-o",
        "program",
    )
    return "./program"


def test_the_example_builds_against_the_installed_library():
    program = build(ROOT / "contrib/examples/capabilities.c")
    assert "\npebs: yes\n" in run(program, ICE_LAKE).stdout
    assert "\npebs: The CPU's PEBS is not EPT-friendly" in run(program, SKYLAKE).stdout
    assert len(run(program).stdout.splitlines()) == 11
    assert "No such file" in run(program, "missing", status=1).stderr


def test_the_library_exports_its_header_and_nothing_else():
    declared = set(re.findall(r"\b(pebsprobe_\w+)\(", Path("/usr/include/pebsprobe.h").read_text()))
    exported = re.findall(r" [TDB] (\S+)", run("nm", "-D", library_path()).stdout)
    assert {name.split("@@PEBSPROBE_")[0] for name in exported if "@@" in name} == declared
    assert len(exported) == len(declared)


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_the_library_translates():
    library = ctypes.CDLL(library_path())
    for name in ("decision_get_xml", "decision_get_outcome", "reason_get_id", "host_get_basis"):
        getattr(library, f"pebsprobe_{name}").restype = ctypes.c_char_p
    library.pebsprobe_decision_get_reason.restype = ctypes.c_void_p
    host, decision, text = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_char_p()

    def decide(xml):
        return library.pebsprobe_translate(
            host, None, xml.encode(), ctypes.byref(decision), ctypes.byref(text)
        )

    assert library.pebsprobe_host_load(bytes(ICE_LAKE), None, ctypes.byref(host), None) == 0
    assert library.pebsprobe_host_get_basis(host, b"pebs") == b"measured"
    assert library.pebsprobe_host_get_basis(host, b"novel") is None
    assert library.pebsprobe_host_to_json(host, ctypes.byref(text)) == 0
    assert text.value.decode() == pebsprobe("--json", "--from", ICE_LAKE).stdout

    assert decide(domain()) == 0
    assert library.pebsprobe_decision_get_xml(decision).decode() == translate(domain()).stdout
    assert decide(domain("forbid")) == 0
    assert library.pebsprobe_decision_get_outcome(decision) == b"refused"
    assert library.pebsprobe_decision_get_xml(decision) is None
    reason = ctypes.c_void_p(library.pebsprobe_decision_get_reason(decision, ctypes.c_size_t(0)))
    assert library.pebsprobe_reason_get_id(reason) == b"request-forbids"
    assert decide("<network/>") == -22 and b"not a libvirt domain" in text.value


def manual(name):
    return run(
        "mandoc", "-Tascii", "-Werror", *Path("/usr/share/man").glob(f"man*/{name}.?")
    ).stdout


def test_the_manual_has_every_command_option_and_setting():
    def missing(words, page):
        text = re.sub(".\b", "", manual(page))
        return [
            word for word in words if not re.search(rf"(?m)^ +(-\w, )*{word}\b|, {word}\b", text)
        ]

    words = re.findall(r"(?m)^  (?:-\w, )?([a-z-]+)", pebsprobe("--help").stdout.split("Jobs:")[0])
    assert len(words) > 15 and missing(words, "pebsprobe") == []

    page = re.sub(".\b", "", manual("pebsprobe"))
    for name in pebsprobe_json("host")["capabilities"]:
        assert re.search(rf"\s{name}[,. ]", page), name

    schema = (ROOT / "xml-schemas/policy.rng.in").read_text().split("<define")[1]
    assert missing(re.findall(r"attribute name='([^'@]+)'", schema), "pebsprobe-policy") == []
    assert manual("pebsprobed") and manual("pebsprobe-hook")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tr", ["translate"]),
        ("check pebs-a", ["pebs-adaptive"]),
        ("explain sky", ["skylake-class"]),
        ("translate --r", ["--reverse"]),
        ("host --r", []),
    ],
)
def test_completion(line, expected):
    script = f"""
        source /usr/share/bash-completion/completions/pebsprobe
        COMP_WORDS=(pebsprobe {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _pebsprobe pebsprobe; echo "${{COMPREPLY[@]}}"
    """
    assert run("bash", "-c", script).stdout.split() == expected


@pytest.mark.skipif(
    SANITIZED or not (ROOT / ".git").exists(), reason="needs a checkout, and only once"
)
def test_a_clone_installs_into_a_prefix(tmp_path, replace_worker):
    prefix = tmp_path / "prefix"
    Path("/run/home/.gitconfig").write_text("[safe]\ndirectory = *\n")
    run("git", "clone", "-q", f"file://{ROOT}", "clone")
    run(
        "meson",
        "setup",
        "--prefix",
        prefix,
        "--buildtype=plain",
        "-Dtests=disabled",
        "build",
        "clone",
    )
    run("meson", "install", "-C", "build")
    run("rm", "-r", "build", "clone")
    replace_worker(None)

    granted = run(prefix / "bin/pebsprobe", "translate", "--from", ICE_LAKE, input=domain()).stdout
    assert gets_pebs(granted)
    assert not (prefix / "etc/libvirt").exists()
    hook = prefix / "sbin/pebsprobe-hook"
    assert (
        "PEBS refused"
        in run(hook, "guest", "prepare", "begin", "-", input=granted, status=1).stderr
    )


def test_the_manuals_table_of_jobs_is_the_products():
    table = (ROOT / "docs/guests.md").read_text().split("\n| Job |")[1].split("\n\n")[0]
    rows = [[cell.strip(" `") for cell in row.split("|")[1:6]] for row in table.splitlines()[2:]]
    hosts = [
        pebsprobe_json("--from", ICE_LAKE.with_name(f"emulated-{name}-6.12.json"))["jobs"]
        for name in ("icelake-sp", "sapphire-rapids", "skylake-sp")
    ]
    assert rows == [
        [job, answer["command"], *(jobs[job]["state"] for jobs in hosts)]
        for job, answer in hosts[0].items()
    ]


def test_the_changelog_begins_with_this_version():
    version = re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[1]
    assert pebsprobe("--version").stdout == f"pebsprobe {version}\n"
