# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash disable=SC2034 # the steps use these
# What the steps of `pebsprobe setup` share. Each step can be killed at any point and run again.
set -euo pipefail
shopt -s nullglob inherit_errexit
umask 022
export PATH=$PATH:/usr/sbin:/sbin

steps=$(dirname "$(realpath "$0")")
state=/var/lib/pebsprobe-setup

fail() {
    echo "$*" >&2
    exit 1
}

# replace FILE <TEXT: a crash leaves the old text or the new.
replace() {
    mkdir -p "${1%/*}"
    cat >"$1.new"
    sync "$1.new"
    mv "$1.new" "$1"
    [[ ! -e /sys/fs/selinux/enforce ]] || restorecon "$1"
}
