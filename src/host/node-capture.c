/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/node-capture.h"

#include <inttypes.h>
#include <time.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "host/capture.h"

#define NODE_CAPTURE_SCHEMA 1
#define REFRESH_SECONDS 10
#define STALE_SECONDS 30

/* A container has its node's. It is empty if it cannot be read. */
static const char *read_boot_id(char out[static 64])
{
    AUTO_BUFFER text = { 0 };
    struct error error;

    file_read("/proc/sys/kernel/random/boot_id", &text, &error);
    return text_format(out, 64, "%.*s", (int)strcspn(buffer_text(&text), "\n"), buffer_text(&text));
}

int node_capture_write(const struct facts *facts, struct buffer *out)
{
    struct json_builder json = json_begin(NODE_CAPTURE_SCHEMA);
    uint64_t now = (uint64_t)time(NULL);
    char boot[64];

    json_add_string(&json, json.root, "boot", read_boot_id(boot));
    json_add_number(&json, json.root, "time", now - now % REFRESH_SECONDS);
    capture_add(&json, json_add_object(&json, json.root, "capture"), facts);
    return json_finish(&json, out);
}

static bool is_current(const char *path, json_object *root, struct reasons *obstacles)
{
    const char *theirs = json_object_get_string(json_object_object_get(root, "boot"));
    uint64_t written = json_object_get_uint64(json_object_object_get(root, "time"));
    uint64_t now = (uint64_t)time(NULL);
    char ours[64];

    if (!theirs ||
        json_object_get_int(json_object_object_get(root, "schema")) != NODE_CAPTURE_SCHEMA)
        reasons_add_detail(obstacles, REASON_NODE_CAPTURE_MISSING,
                           "%s is not from this release's pebsprobed --capture", path);
    else if (!*read_boot_id(ours) || !text_equal(theirs, ours))
        reasons_add_detail(obstacles, REASON_NODE_CAPTURE_STALE,
                           "it is of another node, or of an earlier boot");
    else if (written > now)
        reasons_add_detail(obstacles, REASON_NODE_CAPTURE_STALE, "its time is in the future");
    else if (now - written > STALE_SECONDS)
        reasons_add_detail(obstacles, REASON_NODE_CAPTURE_STALE, "it is %" PRIu64 " seconds old",
                           now - written);
    else
        return true;
    return false;
}

bool node_capture_load(const char *path, struct facts *facts, struct reasons *obstacles)
{
    AUTO_BUFFER input = { 0 };
    AUTO_BUFFER text = { 0 };
    struct error error;

    if (file_require_regular(path, &error) < 0 || file_read(path, &input, &error) < 0 ||
        encoding_normalize(path, &input, &text, &error) < 0 ||
        capture_parse(path, buffer_text(&text), facts, &error) < 0) {
        reasons_add_detail(obstacles, REASON_NODE_CAPTURE_MISSING, "%s", error.message);
        return false;
    }

    CLEANUP(json_release) json_object *root = json_tokener_parse(text.data);
    if (!is_current(path, root, obstacles))
        return false;
    if (facts->source == SOURCE_CAPTURE)
        facts->source = SOURCE_LIVE;
    return true;
}
