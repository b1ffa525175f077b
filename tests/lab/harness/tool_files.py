# SPDX-License-Identifier: LGPL-2.1-or-later
"""Other people's tools, as they are installed here, for the emulated host and its guest."""

import os
import re
import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path

import image
from cache import LAB, cached, digest, kernel, run
from image import Archive

NOT_NEEDED = ("/usr/share/doc", "/usr/share/man", "/usr/share/locale", "/usr/share/info")
BRANCHY = LAB / "programs/branchy.c"
EVENT_LISTS = Path.home() / ".cache/pmu-events"
METRICS_TEST = Path("/usr/lib/perf-core/tests/shell/stat_all_metrics.sh")
BENCHMARK = "perf bench internals synthesize"


def add_packages(archive: Archive, *packages: str) -> None:
    programs = []
    for name in run("dpkg-query", "-L", *packages).decode().splitlines():
        path = Path(name)
        if name.startswith(NOT_NEEDED) or not path.is_file() or is_large_archive(path):
            continue
        # In /bin, busybox would take its place.
        target = Path("/usr/bin", path.name) if path.parent == Path("/bin") else path
        archive.add(target, path.read_bytes(), path.stat().st_mode)
        if os.access(path, os.X_OK) and b"ld-linux-x86-64" in path.read_bytes()[:4096]:
            programs.append(path)
    archive.copy_libraries_of(*programs)


def is_large_archive(path: Path) -> bool:
    return (
        path.stat().st_size > 1 << 20
        and re.search(r"lto|san\.|\.a$", path.name) is not None
        and path.name != "libgcc.a"
    )


def add_python(archive: Archive) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    archive.copy_programs("/usr/bin/python3", "/usr/bin/env")
    for path in library.rglob("*"):
        if path.suffix in (".py", ".pyc", ".so") and path.is_file() and not path.is_symlink():
            archive.copy(path)
    archive.copy_libraries_of(*(library / "lib-dynload").glob("*.so"))


def perf_tests(archive: Archive) -> None:
    """Its scripts take more than busybox has, and some compile what they profile."""
    add_packages(
        archive, "linux-perf", "coreutils", "dash", "grep", "bc", "binutils-x86-64-linux-gnu"
    )
    add_packages(archive, "gcc-12", "cpp-12", "libgcc-12-dev", "libc6-dev", "linux-libc-dev")
    add_python(archive)
    archive.copy_programs("/bin/bash", image.LIBRARIES / "libgcc_s.so.1")
    for name in ("cc", "gcc", "as", "ld", "objdump", "readelf"):
        archive.copy(f"/usr/bin/{name}")
    # A third of the metrics fall back on this benchmark, which would take hours in all.
    script = METRICS_TEST.read_text()
    assert BENCHMARK in script
    archive.add(METRICS_TEST, script.replace(BENCHMARK, f"{BENCHMARK} -i 10").encode())


def compile_branchy(output: Path, *options: str) -> None:
    for_profiles = ["-gline-tables-only", "-fdebug-info-for-profiling", "-Wl,--emit-relocs"]
    run("clang-19", "-O2", *for_profiles, *options, BRANCHY, "-o", output)


def branchy() -> Path:
    folder = cached("branchy", digest(BRANCHY), lambda folder: compile_branchy(folder / "branchy"))
    return folder / "branchy"


def counting_tools(archive: Archive) -> None:
    add_packages(archive, "rr", "likwid", "lua5.3", "papi-tools", "libpapi7.0")
    archive.copy_libraries_of(image.LIBRARIES / "liblikwid.so")
    archive.copy(kernel("6.12").modules / "msr.ko", "/modules/msr.ko")
    archive.copy(branchy(), "/usr/bin/branchy")


def bpftrace(archive: Archive) -> None:
    archive.copy_programs("/usr/bin/bpftrace")


def find_toplev() -> Path | None:
    """No distribution has it, so it is tried only where it is in the PATH, with its event lists."""
    program = shutil.which("toplev")
    return Path(program).resolve().parent if program and EVENT_LISTS.is_dir() else None


def toplev(archive: Archive) -> None:
    add_python(archive)
    if folder := find_toplev():
        archive.copy_tree(folder, "/opt/pmu-tools")
        archive.copy_tree(EVENT_LISTS, "/root/.cache/pmu-events")


def for_host_and_guest(*tools: Callable[[Archive], None]) -> Archive:
    host, guest = Archive(), image.common()
    for add in tools:
        add(host)
        add(guest)
    host.add("/guest/initrd", bytes(guest))
    return host
