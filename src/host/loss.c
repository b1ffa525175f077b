/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/loss.h"

const struct loss_cause loss_causes[LOSS_COUNT] = {
    { "pebs_cross_mapped", REASON_LOSS_CROSS_MAPPED },
    { "pebs_not_scheduled", REASON_LOSS_NOT_SCHEDULED },
    { "pebs_host_in_use", REASON_LOSS_HOST_IN_USE },
    { "pebs_create_failed", REASON_LOSS_CREATE_FAILED },
    { "pebs_mixed_formats", REASON_LOSS_MIXED_FORMATS },
    { "pebs_filtered", REASON_LOSS_FILTERED },
};
