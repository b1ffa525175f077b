/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/loss.h"

#include "base/file.h"
#include "base/text.h"

const struct loss_cause loss_causes[LOSS_COUNT] = {
#define CAUSE(name, code) { #name, REASON_LOSS_##code },
    PEBSPROBE_STATISTICS(CAUSE)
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
