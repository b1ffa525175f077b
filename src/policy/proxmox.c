/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/proxmox.h"

/* For what is wrong with the line, whatever it asks for. */
static void refuse(struct decision *decision, enum reason_code reason)
{
    decision_refuse(decision, reason, NULL);
    decision->tier = TIER_NONE;
    decision->locked_bytes = 0;
    decision->optional_would_fail = true;
}

void proxmox_decide_line(const struct proxmox_vm *vm, const struct requests *asked,
                         const struct context *context, struct decision *decision)
{
    struct guest guest = vm->base.guest;

    if (requests_named(asked))
        guest.requests = *asked;
    else if (vm->has_marker)
        guest.requests = vm->requests;
    if (!requests_named(&guest.requests))
        guest.requests.policy[CAPABILITY_PEBS] = REQUEST_REQUIRE;

    decide_define(&guest, &context->host, &context->policy, decision);
    if (vm->hibernated || vm->is_template)
        refuse(decision, vm->hibernated ? REASON_PROXMOX_HIBERNATED : REASON_PROXMOX_TEMPLATE);
    decision_use_fixes(decision, proxmox_fixes);
}

void proxmox_decide_start(const struct proxmox_vm *vm, const struct context *context,
                          struct decision *decision)
{
    bool boots = vm->whole.arrival == ARRIVAL_BOOT;
    struct guest guest = vm->whole.guest;

    *decision = (struct decision){ 0 };
    guest.requests = vm->requests;
    if (vm->has_marker)
        decide_start(&guest, &context->host, &context->policy, vm->whole.arrival, decision);
    /* A saved guest has run with this line, and a new one would change its CPU. */
    if (vm->changed && boots)
        refuse(decision, REASON_SETTINGS_CHANGED);
    if (boots && !capability_in(requests_wanted(&vm->requests), CAPABILITY_LBR))
        reasons_set_fix(&decision->reasons, REASON_LBR_LEAK, PROXMOX_NEW_LINE);
    decision_use_fixes(decision, proxmox_fixes);
}
