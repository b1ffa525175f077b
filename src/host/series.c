/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/series.h"

#include "config.h"
#include "host/machine.h"

static const struct series {
    unsigned major, minor;
    const char *tried;
} kernels[] = { KVM_SERIES_ROWS }, qemus[] = { QEMU_SERIES_ROWS };

const char *kernel_series_tried(struct kernel kernel)
{
    FOR_EACH(series, kernels)
        if (kernel.known && series->major == kernel.major && series->minor == kernel.minor)
            return series->tried;
    return NULL;
}

const char *qemu_series_tried(const char *version)
{
    FOR_EACH(series, qemus)
        if (qemu_release(version) == QEMU_RELEASE(series->major, series->minor))
            return series->tried;
    return NULL;
}
