/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The XML namespace of our record in a domain's <metadata>. It is the same for every version. */
#define RECORD_NAMESPACE "urn:pebsprobe:domain"

/* That of the note on a running guest. libvirt keeps one element for each namespace. */
#define POOL_NAMESPACE "urn:pebsprobe:pool"
