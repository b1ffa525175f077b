# SPDX-License-Identifier: LGPL-2.1-or-later
"""domains --fix against another client, which acts at a chosen point of the conversation."""

import socket
import struct
import threading
from pathlib import Path

import libvirt
import pytest
from support import ICE_LAKE_MODULES, TEST_DRIVER, domain, gets_pebs, pebsprobe_json

# From libvirt's remote_protocol.x.
DEFINE_XML, GET_XML_DESC = 11, 14
UUID = "<uuid>5eed0000-0000-4000-8000-000000000001</uuid>"


def relay(server, procedure, occurrence, action):
    """Passes one client on to libvirtd, and runs the action before one of its calls."""
    with server, server.accept()[0] as client, socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect("/run/libvirt/libvirt-sock")

        def answer():
            while data := daemon.recv(1 << 16):
                client.sendall(data)

        answers = threading.Thread(target=answer)
        answers.start()
        while header := client.recv(16, socket.MSG_WAITALL):
            size, _, _, called = struct.unpack(">4I", header)
            occurrence -= called == procedure
            if called == procedure and occurrence == 0:
                action()
            daemon.sendall(header + client.recv(size - 16, socket.MSG_WAITALL))
        daemon.shutdown(socket.SHUT_RDWR)
        answers.join()


def fix(procedure, occurrence, action, status):
    path = Path("relay").resolve()
    server = socket.create_server(str(path), family=socket.AF_UNIX)
    threading.Thread(target=relay, args=(server, procedure, occurrence, action)).start()
    uri = f"{TEST_DRIVER}?socket={path}"
    report = pebsprobe_json(
        "domains", "--fix", "-c", uri, "--from", ICE_LAKE_MODULES, status=status
    )
    return {row["name"]: row for row in report["domains"]}


@pytest.fixture
def missed(libvirtd):
    libvirtd.restart(preload="")
    connection = libvirt.open(TEST_DRIVER)
    yield connection.defineXML(domain(name="missed", extra=UUID))
    connection.close()


def edit(guest):
    guest.connect().defineXML(domain(name="missed", extra=f"{UUID}<title>edited</title>"))


def test_an_edit_after_the_reading_is_kept(missed):
    # The listing reads it first, and the fix second.
    assert fix(GET_XML_DESC, 3, lambda: edit(missed), status=0)["missed"]["fixed"]
    assert "edited" in missed.XMLDesc() and gets_pebs(missed.XMLDesc())


def test_an_edit_at_the_last_moment_is_reported(missed):
    assert "may be lost" in fix(DEFINE_XML, 1, lambda: edit(missed), status=1)["missed"]["error"]


def test_a_domain_that_was_undefined_stays_so(missed):
    assert "missed" not in fix(DEFINE_XML, 1, missed.undefine, status=0)
    assert "missed" not in [each.name() for each in missed.connect().listAllDomains()]
