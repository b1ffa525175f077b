/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "verdict/verdict.h"

/* tests/data/captures/NAME.json, passed off as the live host. */
struct facts fixture_host(const char *name);
#define ICE_LAKE fixture_host("constructed-icelake-sp")
#define SKYLAKE fixture_host("constructed-skylake-sp")

/* The same, with KVM's offer of PEBS switched to PERF_CAPABILITIES. */
struct facts fixture_offering(struct facts facts, uint64_t perf_capabilities);

/* What is left when /dev/kvm may not be opened. */
struct facts fixture_without_kvm(struct facts facts);

struct buffer fixture_buffer(const char *text);

/* The ids, separated by spaces. Valid until the next call. */
const char *reason_ids(const struct reasons *reasons);
