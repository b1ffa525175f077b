/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The decision for a KubeVirt VM. No hook runs at the start there, so this judges that too. */

#include "platform/kubevirt/vmi.h"
#include "policy/context.h"
#include "policy/translate.h"

/* NODE_TROUBLE tells why the node's capture cannot be used. If it does, CONTEXT is not looked at.
 */
int kubevirt_translate(const struct vmi *vmi, struct domain *domain, const struct context *context,
                       const struct reasons *node_trouble, struct translation *result,
                       struct error *error);
