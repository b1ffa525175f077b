# SPDX-License-Identifier: LGPL-2.1-or-later
"""PEBS output to Intel PT on Sierra Forest, on the host and in a guest."""

import image
import modules
from figures import note
from recipes import memory
from steps import define, domain, record_split, reported_samples, selftest, share, start, states
from tracing import VIA_PT, WITH_PT

ROUNDS = 80


def check_shares(host, shell, where):
    found = selftest(shell)
    assert found["perf_record_via_pt"] == f"perf record {VIA_PT}"

    ordinary = record_split(shell, "cycles:ppp", 10000, ROUNDS)
    shell.run(f"profile {VIA_PT} workload split {ROUNDS}")
    assert reported_samples(shell, "--no-itrace").total() == 0
    traced = reported_samples(shell, "--itrace=o")
    shares = f"{share(traced, 'hot_a'):.2f}% / {share(ordinary, 'hot_a'):.2f}%"
    note(host, f"Share of the hotter function through PT / the DS area, {where}", shares)
    for function in ("hot_a", "hot_b"):
        assert abs(ordinary[function] - traced[function]) < ordinary[function] / 100
        assert abs(share(ordinary, function) - share(traced, function)) <= 0.5
    return states(found)


def reasons_against_the_host(host):
    answer = host.json("pebsprobe host")["capabilities"]["pebs-via-pt"]["host"]
    return answer["state"], [reason["id"] for reason in answer["reasons"]]


def test_records_in_a_trace_are_like_those_in_memory(boot):
    host = boot(
        "sierra-forest", "ours", WITH_PT, extra=modules.add_to(image.Archive()), libvirt=True
    )

    # Linux keeps to the first kind of output for as long as the watchdog is on.
    assert reasons_against_the_host(host) == ("no", ["pebs-output-kept"])
    [reason] = selftest(host)["tests"]["pebs-via-pt"]["reasons"]
    assert reason["id"] == "pebs-output-kept"
    host.run("echo 0 >/proc/sys/kernel/nmi_watchdog")
    assert reasons_against_the_host(host) == ("yes", [])
    outside = check_shares(host, host, "host")
    loads = memory(host, kind="load", offset=0)

    host.run("echo 1 >/proc/sys/kernel/nmi_watchdog; start-libvirtd")
    define(host, domain().replace("name='pebs'", "name='pebs-via-pt'"))
    guest = start(host)
    assert check_shares(host, guest, "guest") == outside
    inside = memory(guest, kind="load", offset=0)
    print(f"perf mem: {loads} on the host, {inside} in the guest")
    assert loads.is_like(inside)

    [row] = host.json("pebsprobe domains")["domains"]
    assert {name: n for name, n in row["suppressed"].items() if n} == {}
    assert guest.kernel_complaints() == host.kernel_complaints() == ""
