/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The note in a running guest's <metadata> of the pool that it booted in. It travels with the
 * guest. */

#include "host/pool.h"
#include "xml/document.h"

xmlNode *pool_note_find(xmlNode *metadata);

/* Not known if NOTE is NULL, or this release cannot read it. */
struct pool_key pool_note_read(const xmlNode *note);

/* The element as virDomainSetMetadata() takes it, without its namespace. */
void pool_note_write(const struct pool_key *key, struct buffer *out);
