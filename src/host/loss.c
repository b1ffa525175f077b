/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/loss.h"

#include "base/file.h"
#include "base/text.h"

const struct loss_cause loss_causes[LOSS_COUNT] = {
    { "pebs_cross_mapped", REASON_LOSS_CROSS_MAPPED },
    { "pebs_not_scheduled", REASON_LOSS_NOT_SCHEDULED },
    { "pebs_host_in_use", REASON_LOSS_HOST_IN_USE },
    { "pebs_create_failed", REASON_LOSS_CREATE_FAILED },
    { "pebs_mixed_formats", REASON_LOSS_MIXED_FORMATS },
    { "pebs_filtered", REASON_LOSS_FILTERED },
    { "pebs_nested", REASON_LOSS_NESTED },
    { "pebs_without_lbr", REASON_LOSS_WITHOUT_LBR },
    { "pebs_record_lost", REASON_LOSS_RECORD_LATE },
    { "offcore_withheld", REASON_LOSS_OFFCORE },
    { "frontend_withheld", REASON_LOSS_FRONTEND },
    { "lbr_withheld", REASON_LOSS_LBR },
    { "topdown_withheld", REASON_LOSS_TOPDOWN },
    { "pt_withheld", REASON_LOSS_PT },
    { "pebs_stale_format", REASON_LOSS_STALE_FORMAT },
};

struct losses losses_of_all_guests(void)
{
    struct losses losses = { 0 };

    for (size_t i = 0; i < LOSS_COUNT; i++) {
        AUTO_BUFFER text = { 0 };
        struct error error;
        char path[64];

        text_format(path, sizeof(path), "/sys/kernel/debug/kvm/%s", loss_causes[i].statistic);
        losses.known[i] = file_read(path, &text, &error) == 0 &&
                          text_read_number(text.data, 10, &losses.entries[i]);
    }
    return losses;
}
