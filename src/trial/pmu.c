/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/pmu.h"

#include "base/file.h"
#include "base/text.h"

static bool read_line(const char *path, char *out, size_t size)
{
    AUTO_BUFFER text = { 0 };
    struct error error;

    *out = '\0';
    if (file_read(path, &text, &error) < 0)
        return false;
    text_format(out, size, "%.*s", (int)strcspn(text.data, "\n"), text.data);
    return true;
}

int pmu_read_integer(const char *path, int otherwise)
{
    char text[32];

    return read_line(path, text, sizeof(text)) ? (int)strtol(text, NULL, 10) : otherwise;
}

/* A hybrid CPU has a PMU for each kind of core; we use that of the large ones. */
bool pmu_read_line(const char *name, char *out, size_t size)
{
    char path[128];

    return read_line(text_format(path, sizeof(path), PMU_DEVICES "cpu/%s", name), out, size) ||
           read_line(text_format(path, sizeof(path), PMU_DEVICES "cpu_core/%s", name), out, size);
}

bool pmu_has_file(const char *name)
{
    char text[128];

    return pmu_read_line(name, text, sizeof(text));
}
