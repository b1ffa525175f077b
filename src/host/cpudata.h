/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "host/load.h"

/* Reads the <cpudata> XML of libvirt's CPU tests and tools. */
cpudata_parser cpudata_parse;
