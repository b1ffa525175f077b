# SPDX-License-Identifier: LGPL-2.1-or-later
executable('bus-calls', 'bus-calls.c', include_directories: includes, dependencies: libsystemd)
executable('bus-flood', 'bus-flood.c', include_directories: includes, dependencies: libsystemd)
