# SPDX-License-Identifier: LGPL-2.1-or-later
import shutil
import subprocess
from pathlib import Path

import libvirt
import pytest
from services import Libvirtd, Pebsprobed
from support import (
    DAEMON,
    POLICY,
    TEST_DRIVER,
    WORKER,
    run,
    virsh,
    wait_until,
)


@pytest.fixture(scope="session", autouse=True)
def sandbox():
    source = run("findmnt", "-no", "SOURCE", "/etc/pebsprobe", status=None).stdout
    if not source.startswith("sandbox"):
        pytest.exit("These tests change /etc and /usr. Run them with tests/run.")

    Path("/etc/machine-id").write_text("0123456789abcdef0123456789abcdef\n")
    Path("/etc/systemd/journald.conf").write_text(
        "[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\nRateLimitBurst=0\n"
    )
    # journald needs to see cgroups, which the sandbox hides from libvirtd.
    script = "mount -t cgroup2 -o ro none /sys/fs/cgroup; exec /lib/systemd/systemd-journald"
    journald = subprocess.Popen(["unshare", "--mount", "--cgroup", "sh", "-c", script])
    wait_until(Path("/run/systemd/journal/io.systemd.journal").exists)
    yield
    journald.terminate()


@pytest.fixture(autouse=True)
def clean_slate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    POLICY.unlink(missing_ok=True)


@pytest.fixture
def libvirtd():
    daemon = Libvirtd()
    daemon.start()
    yield daemon
    for name in virsh("list", "--name").stdout.splitlines():
        virsh("destroy", name, status=None)
    for uuid in virsh("list", "--all", "--uuid").stdout.split():
        virsh("undefine", "--managed-save", "--snapshots-metadata", uuid)
    daemon.stop()


@pytest.fixture
def system_bus():
    """A private bus with the distribution's configuration, and so with our shipped policy."""
    socket = Path("/run/dbus/system_bus_socket")
    bus = subprocess.Popen(["dbus-daemon", "--system", "--nofork", "--nopidfile", "--nosyslog"])
    wait_until(socket.exists)
    yield
    bus.terminate()
    bus.wait()
    socket.unlink(missing_ok=True)


@pytest.fixture
def pebsprobed(system_bus):
    daemon = Pebsprobed()
    yield daemon
    daemon.stop()


@pytest.fixture
def test_driver(libvirtd):
    """libvirt's test driver forgets its domains when its last client leaves."""
    if DAEMON == "virtqemud":
        pytest.skip("virtqemud has no test driver; tests/system/rpm defines real KVM domains there")
    libvirt.registerErrorHandler(lambda *_: None, None)
    connection = libvirt.open(TEST_DRIVER)
    yield connection
    connection.close()


@pytest.fixture
def replace_worker():
    """Puts a script in the worker's place, or with None takes the worker away."""
    original = WORKER.with_suffix(".original")
    shutil.copy(WORKER, original)

    def replace(script):
        WORKER.unlink(missing_ok=True)
        if script is not None:
            WORKER.write_text(f"#!/bin/sh\n{script}\n")
            WORKER.chmod(0o755)

    yield replace
    original.replace(WORKER)


@pytest.fixture
def write_file():
    """Writes into the sandbox's own /etc and /usr, and takes it away again."""
    made = []

    def write(name, text=""):
        path = Path(name)
        made.append(next((p for p in [*reversed(path.parents), path] if not p.exists()), None))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    yield write
    for path in filter(None, reversed(made)):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
