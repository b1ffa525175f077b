/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verify/last-run.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/stamp.h"
#include "base/text.h"

#define DIRECTORY "/var/lib/pebsprobe"
#define PATH DIRECTORY "/last-verify"

static const char *stamp_host(const struct facts *facts, const struct verdict *verdict,
                              char out[static 32])
{
    uint64_t stamp = stamp_bytes(STAMP_START, verdict->kernel, strlen(verdict->kernel));

    stamp = stamp_bytes(stamp, verdict->pool.value, sizeof(verdict->pool.value));
    stamp = stamp_bytes(stamp, &facts->item[FACT_MODULE_VERSION].number, sizeof(uint64_t));
    return text_format(out, 32, "%016" PRIx64, stamp);
}

void last_run_store(const struct facts *facts, const struct verdict *verdict, enum state state)
{
    AUTO_BUFFER text = { 0 };
    struct error error;

    if (geteuid() != 0)
        return;
    buffer_printf(&text, "TIME=%jd\nSTATE=%s\nHOST=%s\n", (intmax_t)time(NULL), state_names[state],
                  stamp_host(facts, verdict, (char[32]){ 0 }));
    mkdir(DIRECTORY, 0755);
    file_replace(PATH, &text, &error);
}

struct last_run last_run_read(const struct facts *facts, const struct verdict *verdict)
{
    char seconds[32] = "", state[16] = "", host[32] = "";
    struct last_run run = { 0 };

    if (!file_read_variable(PATH, "TIME", seconds, sizeof(seconds)))
        return run;
    file_read_variable(PATH, "STATE", state, sizeof(state));
    file_read_variable(PATH, "HOST", host, sizeof(host));

    int known = TEXT_LOOKUP(state_names, state);
    text_read_number(seconds, 10, &run.time);
    run.state = known < 0 ? STATE_UNKNOWN : (enum state)known;
    run.is_outdated = !text_equal(host, stamp_host(facts, verdict, (char[32]){ 0 }));
    return run;
}
