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
        mount --rbind "$0" "$0"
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

# new_user_root SUITE DIRECTORY: a Debian whose user has sudo and a clone of HEAD.
new_user_root() {
    local root=$2
    new_root "$1" "$root"
    install_in "$root" sudo
    in_root "$root" useradd --create-home user
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
    git -c safe.directory='*' clone -q . "$root/home/user/pebsprobe"
    in_root "$root" chown -R user: /home/user
}

# copy_tree DIRECTORY: puts the files of the working tree there.
copy_tree() {
    mkdir "$1"
    git -c safe.directory='*' ls-files -co --exclude-standard | tar -c -T - | tar -x -C "$1"
}

# stage_under_prefix DIRECTORY: builds its /src for /opt/pebsprobe, and installs that into /staged/root.
stage_under_prefix() {
    in_root "$1" sh -ec 'cd /src
        meson setup --prefix=/opt/pebsprobe --sysconfdir=/etc --buildtype=plain -Dtests=disabled /staged/build
        meson install -C /staged/build --destdir /staged/root' >/dev/null
}

# add_virtqemud DIRECTORY: puts virtqemud in the place of libvirtd, in a Debian 13 with libvirt.
# Debian packages the driver, but not that daemon.
add_virtqemud() {
    local root=$1 built builder=$1.libvirt
    built=$cache/virtqemud-$(in_root "$root" dpkg-query -W libvirt0 | cut -f 2)
    if [[ ! -e $built ]]; then
        new_root trixie "$builder"
        add_source "$builder" deb-src trixie
        in_root "$builder" apt-get -qq build-dep -y --no-install-recommends libvirt >/dev/null
        in_root "$builder" sh -ec '
            apt-get -qq source --tar-only libvirt
            apt-get -qq source --diff-only libvirt
            tar -xf libvirt_*.orig.tar.xz
            cd libvirt-*/
            tar -xf ../libvirt_*.debian.tar.xz
            grep "^[^#]" debian/patches/series | xargs -I{} patch -p1 -i debian/patches/{}
            meson setup build --prefix=/usr --sysconfdir=/etc --localstatedir=/var --buildtype=plain \
                -Drunstatedir=/run -Dinit_script=systemd -Ddocs=disabled -Dtests=disabled
            ninja -C build src/virtqemud
            install -D -t /built/usr/sbin build/src/virtqemud
            install -D -m 644 -t /built/usr/lib/systemd/system build/src/virtqemud*.socket \
                build/src/virtqemud.service
        ' >/dev/null
        rm -rf "$cache"/virtqemud-*
        mv "$builder/built" "$built"
        rm -rf --one-file-system "$builder"
    fi
    cp -r "$built/usr" "$root"
    in_root "$root" dpkg --purge --force-depends libvirt-daemon >/dev/null 2>&1
}

# add_checks DIRECTORY SCRIPT: the machine will run the script once it has booted, and power off.
add_checks() {
    local root=$1
    cp "$2" "$root/root/checks"
    cp tests/system/checks.sh tests/data/captures/constructed-*.json "$root/root/"
    cat >"$root/etc/systemd/system/checks.service" <<'END'
[Unit]
After=multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
ExecStart=/bin/bash /root/checks
StandardOutput=tty
TTYPath=/dev/ttyS1
[Install]
WantedBy=multi-user.target
END
    in_root "$root" systemctl -q enable checks.service
}

# run_checks DIRECTORY [KERNEL_OPTION]: boots it. The disk and the logs go beside the directory.
run_checks() {
    local root=$1
    mkfs.ext4 -q -F -d "$root" "$root.disk" 4G

    # Emulated, since this CPU has SVM on any machine, and so the guest's own KVM modules load.
    timeout 1500 qemu-system-x86_64 -accel tcg -cpu max,vendor=AuthenticAMD -m 2048 -nodefaults -display none \
        -no-reboot -drive "file=$root.disk,format=raw,if=virtio,cache=unsafe" \
        -kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
        -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off ${2-}" \
        -serial "file:$root.console" -serial stdio </dev/null | stdbuf -oL tr -d '\r' | tee "$root.log"
    grep -qx 'All checks passed.' "$root.log" || {
        tail -n 5 "$root.console"
        return 1
    }
}
