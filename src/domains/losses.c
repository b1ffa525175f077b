/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>

#include "domains/survey.h"

#define WATCH_MILLISECONDS 500

/* libvirt passes KVM's statistics on from QEMU, as "vcpu.N.NAME.sum". */
static void add_statistic(const virTypedParameter *parameter, struct losses *losses)
{
    for (size_t i = 0; i < LOSS_COUNT; i++) {
        if (parameter->type == VIR_TYPED_PARAM_ULLONG &&
            strstr(parameter->field, loss_causes[i].statistic)) {
            losses->entries[i] += parameter->value.ul;
            losses->known[i] = true;
        }
    }
}

static struct losses read_losses(virDomain *handle)
{
    virDomainStatsRecord **records = NULL;
    struct losses losses = { 0 };

    if (virDomainListGetStats((virDomain *[]){ handle, NULL }, VIR_DOMAIN_STATS_VCPU, &records,
                              VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT) == 1)
        for (int i = 0; i < records[0]->nparams; i++)
            add_statistic(&records[0]->params[i], &losses);
    virDomainStatsRecordListFree(records);
    return losses;
}

static bool has_lost_any(const struct domain_row *row)
{
    FOR_EACH(entries, row->losses.entries)
        if (*entries)
            return true;
    return false;
}

static void note_rise(struct domain_row *row)
{
    const struct losses now = read_losses(row->handle);

    for (size_t i = 0; i < LOSS_COUNT; i++) {
        /* They start again from zero if the guest has been restarted. */
        if (now.entries[i] <= row->losses.entries[i])
            continue;
        row->recent.entries[i] = now.entries[i] - row->losses.entries[i];
        row->losses.entries[i] = now.entries[i];
        reasons_add_detail(&row->audit.trouble, loss_causes[i].reason,
                           "at %" PRIu64 " VM entries in the last %d ms", row->recent.entries[i],
                           WATCH_MILLISECONDS);
    }
}

void domains_read_losses(struct domain_row *rows, size_t count)
{
    for (struct domain_row *row = rows; row < rows + count; row++) {
        if (row->active && !*row->error.message)
            row->losses = read_losses(row->handle);
        memcpy(row->recent.known, row->losses.known, sizeof(row->recent.known));
    }
}

void domains_watch_losses(struct domain_row *rows, size_t count)
{
    bool any = false;

    for (struct domain_row *row = rows; row < rows + count; row++)
        any |= has_lost_any(row);
    if (any)
        usleep(WATCH_MILLISECONDS * 1000);
    for (struct domain_row *row = rows; row < rows + count; row++)
        if (has_lost_any(row))
            note_rise(row);
}
