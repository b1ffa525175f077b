# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash disable=SC2154 # the caller sets pids
# What the scripts that run inside a booted test machine share.
set -euo pipefail
cd /root
export LIBVIRT_DEFAULT_URI=qemu:///system NO_COLOR=1 SYSTEMD_COLORS=0 SYSTEMD_PAGER=
trap '((BASH_SUBSHELL)) || { echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl -n 30 --no-pager; }' ERR

step() { echo "== $*"; }
has() { grep -- "$1" >/dev/null; }
as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
bus() { as_nobody busctl -j call org.pebsprobe.Probe1 /org/pebsprobe/Probe1 org.pebsprobe.Probe1 "$@"; }
guests() { cat /run/libvirt/qemu/{plain,degraded}.pid; }
reconnected() {
    for guest in plain degraded; do
        virsh qemu-monitor-command $guest query-status | has running
    done
    [[ $(guests) == "$pids" ]]
}

# domain NAME TYPE CPU_MODE CPU_CONTENT
domain() {
    echo "<domain type='$2'><name>$1</name><memory unit='MiB'>32</memory>
          <os><type arch='x86_64' machine='pc'>hvm</type></os><cpu mode='$3'>$4</cpu>
          <devices><controller type='usb' model='none'/></devices></domain>" >"$1.xml"
}
