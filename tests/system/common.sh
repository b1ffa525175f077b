# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Clean Debian roots for the slow tests. Sourced as root, from the top of the tree.

cache=/var/cache/pebsprobe-tests

mirror_of() {
    # shellcheck disable=SC2016 # the format is apt's
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# new_root SUITE DIRECTORY: a minimal Debian that uses this machine's mirrors.
new_root() {
    local suite=$1 root=$2
    if [[ ! -e $cache/$suite ]]; then
        rm -rf "$cache/$suite.new"
        mkdir -p "$cache"
        debootstrap --variant=minbase "$suite" "$cache/$suite.new" "$(mirror_of Debian)" >/dev/null
        mv "$cache/$suite.new" "$cache/$suite"
    fi
    cp -a "$cache/$suite" "$root"
    cp /etc/hosts /etc/resolv.conf "$root/etc/"
    # Debian's installer adds this source, and debootstrap does not. It has Debian 12's Linux 6.12.
    echo "deb $(mirror_of Debian-Security) $suite-security main" >>"$root/etc/apt/sources.list"
    apt-config dump Acquire::http::Proxy >"$root/etc/apt/apt.conf.d/proxy"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/fast"
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
    in_root "$root" apt-get -qq update
}

# add_source DIRECTORY deb|deb-src SUITE
add_source() {
    echo "$2 $(mirror_of Debian) $3 main" >>"$1/etc/apt/sources.list"
    in_root "$1" apt-get -qq update
}

# newest_kernel DIRECTORY SERIES: the release of the last cloud kernel of that series.
newest_kernel() {
    in_root "$1" apt-cache pkgnames "linux-headers-$2." | sed -n 's/^linux-headers-\(.*-cloud-amd64\)$/\1/p' |
        sort -V | tail -n 1
}

# in_root DIRECTORY COMMAND...
in_root() {
    # shellcheck disable=SC2016 # expanded by the inner shell
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$0" "$0"
        cd "$0"
        mount -t proc proc proc
        mount -t sysfs -o ro sysfs sys
        mount --rbind /dev dev
        mount --move . /
        chroot . env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"' "$@"
}

install_in() {
    local root=$1
    shift
    in_root "$root" apt-get -qq install -y --no-install-recommends "$@" >/dev/null
}

# new_user_root DIRECTORY: a Debian 12 whose user has sudo and a clone of HEAD.
new_user_root() {
    local root=$1
    new_root bookworm "$root"
    install_in "$root" sudo
    in_root "$root" useradd --create-home user
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
    git -c safe.directory='*' clone -q . "$root/home/user/pebsprobe"
    in_root "$root" chown -R user: /home/user
}
