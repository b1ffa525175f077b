/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * libvirt does not tell "prepare" how the guest arrives, nor "migrate" whether the move is live.
 * So "migrate" and "restore" leave a note for the "prepare" that follows within moments.
 * Reverting to a snapshot calls no hook before "prepare", so there the shim has the note left.
 *
 * An offline move has no "prepare" of its own, and its note must not stop a later boot. It differs
 * from a live move in that it has stored the definition by then, so the note holds the state of
 * libvirt's file for the domain, and is void once that has changed.
 */

#include "guest/guest.h"

bool arrival_finds_running(const char *name);
int arrival_note(const char *name, enum arrival arrival);

/* Reads and removes the note. Without a valid one, it is a boot. */
enum arrival arrival_take(const char *name);
