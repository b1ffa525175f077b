/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#define BUS_NAME "org.pebsprobe.Probe1"
#define BUS_INTERFACE BUS_NAME
#define BUS_PATH "/org/pebsprobe/Probe1"

#define BUS_ERROR_UNKNOWN_CAPABILITY BUS_NAME ".Error.UnknownCapability"
#define BUS_ERROR_INVALID_DOMAIN BUS_NAME ".Error.InvalidDomain"
#define BUS_ERROR_TOO_LARGE BUS_NAME ".Error.TooLarge"
#define BUS_ERROR_BUSY BUS_NAME ".Error.Busy"
#define BUS_ERROR_FAILED BUS_NAME ".Error.Failed"
