# SPDX-License-Identifier: LGPL-2.1-or-later
# It uses no macro of one distribution, so that any rpmbuild can build it.
%global unitdir %{_prefix}/lib/systemd/system
%global builderdir %{_datadir}/pebsprobe-kvm-builder
%global about %{expand:
pebsprobe tells whether a host can safely give its guests PEBS, Intel's
precise sampling, and turns a request for it into stock libvirt XML.}

# libvirt looks for hooks, and loads the shim, when it starts. Its guests keep running.
%global restart_libvirt %{expand:
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    for unit in libvirtd.service virtqemud.service; do
        systemctl try-restart $unit 2>/dev/null || :
    done
fi}

# The modules and the shim are private.
%global __provides_exclude_from ^%{_libdir}/pebsprobe/

Name:           pebsprobe
# contrib/build-rpms fills it in from the file VERSION.
Version:        0
Release:        1%{?dist}
Summary:        Intel PEBS for KVM guests
License:        LGPL-2.1-or-later
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64

BuildRequires:  gcc
BuildRequires:  meson >= 1.0
BuildRequires:  pkgconfig(cunit)
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(libvirt)
BuildRequires:  pkgconfig(libxml-2.0)
BuildRequires:  python3-docutils
Requires:       diffutils
Requires(post): (policycoreutils if selinux-policy-base)
Recommends:     %{name}-daemon
Suggests:       %{name}-define-shim

%description %{about}

This package has the command, and the hook that checks a domain at its start.

%package define-shim
Summary:        Intel PEBS for KVM guests - define hook for libvirt
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description define-shim %{about}

This package preloads a small library into libvirtd and virtqemud, so that
the request is translated when a domain is defined. Installing or removing it
restarts the daemon, which leaves guests running.

%package daemon
Summary:        Intel PEBS for KVM guests - D-Bus service
Requires:       dbus-common

%description daemon %{about}

This package has the service that answers users without access to KVM.

%package libs
Summary:        Intel PEBS for KVM guests - library

%description libs %{about}

This package has the shared library.

%package devel
Summary:        Intel PEBS for KVM guests - development files
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel %{about}

This package has the header and an example.

%package kvm-builder
Summary:        Intel PEBS for KVM guests - experimental KVM modules
License:        GPL-2.0-only
BuildArch:      noarch
Requires:       make
Requires:       openssl
Requires:       tar
Requires:       xz

%description kvm-builder %{about}

This package builds KVM with adaptive PEBS for guests, which is off until
asked for. It needs the kernel's source, and has not run on real hardware.

%prep
%setup -q

%build
%{?set_build_flags}
meson setup build --buildtype=plain --prefix=%{_prefix} --libdir=%{_libdir} \
    --sbindir=%{_sbindir} --sysconfdir=%{_sysconfdir} -Db_pie=true -Dman=enabled -Dtests=enabled
meson compile -C build

%install
meson install -C build --destdir %{buildroot}
install -d %{buildroot}%{_sysconfdir}/pebsprobe %{buildroot}%{builderdir}
cp -r src/vpmu/abi.h src/vpmu/apply-edits src/vpmu/build src/vpmu/hooks.edits src/vpmu/include \
    src/vpmu/install src/vpmu/kvm src/vpmu/series.tsv %{buildroot}%{builderdir}
ln -sr %{buildroot}%{builderdir}/install/build-kvm %{buildroot}%{_sbindir}/pebsprobe-build-kvm

%check
build/tests/unit/unit-tests tests/data

%post
# Before the restart: a hook that the daemon may not execute makes it kill its guests.
if command -v semodule >/dev/null; then
    semodule -X 200 -i %{_datadir}/pebsprobe/selinux/pebsprobe.cil || exit 0
fi
%{restart_libvirt}

%postun
if [ $1 = 0 ] && command -v semodule >/dev/null; then
    semodule -X 200 -r pebsprobe 2>/dev/null || :
fi

%post define-shim
%{restart_libvirt}

%postun define-shim
%{restart_libvirt}

%preun daemon
if [ $1 = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now pebsprobed.service || :
fi

%postun daemon
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    [ $1 = 0 ] || systemctl try-restart pebsprobed.service || :
fi

%post libs -p /sbin/ldconfig

%postun libs -p /sbin/ldconfig

%transfiletriggerin -- /usr/lib/modules /lib/modules /usr/src %{builderdir}
%{_datadir}/pebsprobe/setup/after-upgrade || :

%files
%license COPYING
%doc CHANGELOG.md README.md docs/*.md
%dir %{_sysconfdir}/pebsprobe
%dir %{_libdir}/pebsprobe
%{_sysconfdir}/libvirt/hooks/qemu.d/pebsprobe
%{_bindir}/pebsprobe
%{_sbindir}/pebsprobe-*
%exclude %{_sbindir}/pebsprobe-build-kvm
%{_libdir}/pebsprobe/pebsprobe-*
%{unitdir}/pebsprobe-metrics.*
%{_datadir}/bash-completion/completions/pebsprobe
%{_datadir}/pebsprobe
%{_mandir}/man1/pebsprobe.1*
%{_mandir}/man5/pebsprobe-policy.5*
%{_mandir}/man8/pebsprobe-autostart.8*
%{_mandir}/man8/pebsprobe-hook.8*
%{_mandir}/man8/pebsprobe-load-kvm.8*
%{_mandir}/man8/pebsprobe-note-pool.8*
%{_mandir}/man8/pebsprobe-renew.8*
%{_mandir}/man8/pebsprobe-worker.8*
%exclude %{_mandir}/man8/pebsprobe-build-qemu.8*

%files define-shim
%{_libdir}/pebsprobe/libpebsprobe-define.so
%{unitdir}/pebsprobe-autostart.service
%{unitdir}/libvirtd.service.d
%{unitdir}/virtqemud.service.d

%files daemon
%license COPYING
%{_sbindir}/pebsprobed
%{unitdir}/pebsprobed.service
%{_datadir}/dbus-1/*/*
%{_mandir}/man5/org.pebsprobe.Probe1.5*
%{_mandir}/man8/pebsprobed.8*

%files libs
%license COPYING
%{_libdir}/libpebsprobe.so.0*

%files devel
%doc contrib/examples/capabilities.c
%{_includedir}/pebsprobe.h
%{_libdir}/libpebsprobe.so
%{_libdir}/pkgconfig/libpebsprobe.pc

%files kvm-builder
%license src/vpmu/COPYING
%{_sbindir}/pebsprobe-build-kvm
%{_mandir}/man8/pebsprobe-build-kvm.8*
%{builderdir}
