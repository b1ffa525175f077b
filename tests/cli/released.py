# SPDX-License-Identifier: LGPL-2.1-or-later
"""The calls whose answers are promised. As a program, it stores those of the installed product."""

import json
import re
import shutil
import sys
from pathlib import Path

from support import DATA, ICE_LAKE, PREFIX, SKYLAKE, asking, domain, pebsprobe, run

POLICY = """<policy version='1'>
  <rule pebs='deny' lock='add' saving='deny'/>
  <rule domain='gu*' pebs='allow'/>
  <rule flavor='*.pebs' request='require'/>
  <rule host-class='skylake-class' unmet='degrade' lowest-tier='counters' lbr='allow'/>
</policy>
"""
NAMED = "<cpu match='minimum'>\n    <model fallback='allow'>Icelake-Server</model>"
REQUESTS = {
    "granted": ("ice", domain()),
    "named": ("ice", domain(None, cpu=NAMED)),
    "opted-out": ("ice", domain("disable", cpu="<cpu mode='host-passthrough' migratable='off'>")),
    "listed": ("ice", asking("pebs=require pebs-mem=optional")),
    "degraded": ("sky", domain("optional")),
}
CALLS = """
host --from ice.json --json
host --from sky.json --json
host --from ice-utf16.json --json
host --from dump.txt --kernel 5.10 --json
check pebs lbr --from ice.json --json
check pebs --from sky.json --json
check pebs --from dump.txt --json
check nonsense --from ice.json
capture --from ice.json
explain skylake-class --json
translate --from sky.json --json granted.request.xml
translate --from sky.json --policy policy.xml --json granted.request.xml
translate --from ice.json --policy policy.xml --json named.request.xml
translate --from ice.json --json granted.xml
translate --from sky.json --json degraded.xml
translate --from ice.json --diff granted.xml
qemu --print --json --from ice.json -- kvm -cpu Icelake-Server,pmu=true,pebs=true
qemu --print --json --from sky.json -- kvm -cpu host,pebs=optional
fleet ice.json sky.json --json
fleet ice.json sky.json --domain granted.request.xml --json
fleet --diff ice.json sky.json --json
selftest --json
""".strip().splitlines()


def keys_of(value):
    return {key: keys_of(item) for key, item in value.items()} if isinstance(value, dict) else None


def answer(call, folder):
    result = pebsprobe(*call.split(), status=None, cwd=folder)
    printed = json.loads(result.stdout) if result.stdout.startswith("{") else result.stdout
    found = {"status": result.returncode, "output": printed}
    # What selftest finds depends on the machine.
    return keys_of(found) if call.startswith("selftest") else found


def names(folder):
    """Each kind of name that a program can rely on."""
    helps = {"": pebsprobe("--help").stdout}
    for command in re.findall(r"^  ([a-z]+) ", helps[""], re.M):
        helps[command] = pebsprobe(command, "--help").stdout
    [library] = PREFIX.glob("lib/*/libpebsprobe.so.0")
    interface = (PREFIX / "share/dbus-1/interfaces/org.pebsprobe.Probe1.xml").read_text()
    metrics = pebsprobe("export", "prometheus", "--from", "ice.json", cwd=folder).stdout
    table = pebsprobe("fleet", "ice.json", "--csv", cwd=folder).stdout
    return {
        "flags": sorted(
            {
                f"{name} {flag}"
                for name, text in helps.items()
                for flag in re.findall(r"--\w+", text)
            }
        ),
        "reasons": [each["id"] for each in answer("explain --json", folder)["output"]["reasons"]],
        "symbols": re.findall(r" T (\S+)", run("nm", "-D", library).stdout),
        "bus": [
            " ".join(member.split())
            for member in re.findall(r"(?s)<method .*?</method>|<property .*?/>", interface)
        ],
        "metrics": [line for line in metrics.splitlines() if not line.startswith("#")],
        "columns": [f"{n} {name}" for n, name in enumerate(table.split()[0].split(","))],
    }


def store(folder):
    folder.mkdir()
    shutil.copy(DATA / "dumps/constructed-icelake-sp-cpuid-r.txt", folder / "dump.txt")
    (folder / "policy.xml").write_text(POLICY)
    for name, host in (("ice", ICE_LAKE), ("sky", SKYLAKE)):
        (folder / f"{name}.json").write_text(pebsprobe("capture", "--from", host).stdout)
    (folder / "ice-utf16.json").write_bytes((folder / "ice.json").read_text().encode("utf-16le"))
    for name, (host, xml) in REQUESTS.items():
        (folder / f"{name}.request.xml").write_text(xml)
        stored = pebsprobe("translate", "--from", folder / f"{host}.json", input=xml).stdout
        (folder / f"{name}.xml").write_text(stored)
    promised = {"names": names(folder), "answers": {call: answer(call, folder) for call in CALLS}}
    (folder / "promised.json").write_text(json.dumps(promised, indent=1) + "\n")


if __name__ == "__main__":
    store(Path(sys.argv[1]).resolve())
