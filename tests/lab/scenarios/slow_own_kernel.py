# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our code in a small kernel, by way of `build --apply`. It takes ten minutes of one core."""

import shutil

import modules
from bare import ALL_LOADS, counter, enable, sample, step
from cache import LAB, Kernel, cached, copy_module, digest, kernel, run
from machine import Host

CONFIG = LAB / "harness/tiny.config"


def build(folder):
    tree = folder / "tree"
    tree.mkdir()
    run(
        "tar",
        "-C",
        tree,
        "--strip-components=1",
        "-xf",
        modules.debian() / "usr/src/linux-source-6.12.tar.xz",
    )
    run(modules.VPMU / "build", "--apply", tree)
    run("make", "tinyconfig", cwd=tree)
    run("scripts/kconfig/merge_config.sh", ".config", CONFIG, cwd=tree)
    run("make", modules.JOBS, "vmlinux", "modules", cwd=tree)

    shutil.move(tree / "vmlinux", folder)
    (folder / "modules").mkdir()
    for module in tree.rglob("*.ko"):
        copy_module(module, folder / "modules" / module.name)
    shutil.rmtree(tree)


def test_the_code_works_when_built_with_the_kernel(tmp_path):
    folder = cached(
        "linux-own", f"{kernel('6.12').release}-{modules.vpmu_digest()}-{digest(CONFIG)}", build
    )
    for profile in ("icelake-sp", "sapphire-rapids"):
        (tmp_path / profile).mkdir()
        host = Host(
            tmp_path / profile, profile, linux=Kernel("own", folder / "vmlinux", folder / "modules")
        )
        try:
            host.load_kvm(options="full_pmu=1")
            for index, others in (
                (2, []),
                (3, []),
                (0, [step("host-pin", ALL_LOADS)]),
                (1, [step("host-pin", ALL_LOADS)] * 3),
            ):
                records, lost = sample(host, *others, *counter(index), *enable(index))
                assert (records["records"], records["counters"], lost) == (100, 1 << index, [])
            assert host.kernel_complaints() == ""
        finally:
            host.close()
