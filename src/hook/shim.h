/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the parts of the shim share. */

#include <dlfcn.h>
#include <libvirt/libvirt.h>

#include "platform/libvirt/protocol.h"

/* We do not link to libvirt, which must stay the daemon's own. */
#define LIBVIRT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* Returns false if the worker refuses, with libvirt's error set. A broken one is only logged. */
bool shim_ask_worker(const char *name, const char *operation, const char *xml,
                     struct worker_reply *reply);

/* The XML that the worker has given in place of its input, or NULL. */
const char *shim_new_xml(const struct worker_reply *reply);
