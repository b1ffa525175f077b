/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A libvirt domain in a pod of KubeVirt. */

#include "platform/kubevirt/vmi.h"
#include "platform/libvirt/domain.h"

/* Adds to GUEST, as domain_inspect() has left it, what is different in a pod. */
void kubevirt_inspect(const struct vmi *vmi, const struct domain *domain, struct guest *guest);

/*
 * A plugin of the cluster runs after every sidecar, and no VMI tells of it. KubeVirt hands it the
 * domain through its own types, which drop our settings. They also drop namespaces, so a guard,
 * which is a request in our namespace, turns into a CPU feature that libvirt does not start with.
 * Where our hook is called again instead, it takes that feature out like any other request.
 */
void kubevirt_add_guards(struct domain *domain, const struct requests *requests);
void kubevirt_remove_guards(struct domain *domain);
