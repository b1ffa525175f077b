/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/cli.h"
#include "report/host-json.h"

static void add_definition(struct json_builder *json, json_object *item,
                           const struct reason_definition *reason)
{
    json_add_string(json, item, "id", reason->id);
    json_add_string(json, item, "message", reason->message);
    json_add_string(json, item, "fix", reason->fix);
    json_add_string(json, item, "explanation", reason->explanation);
}

static void write_json(const struct reason_definition *only, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    if (only) {
        add_definition(&json, json.root, only);
    } else {
        json_object *list = json_add_array(&json, json.root, "reasons");

        FOR_EACH(reason, reason_definitions)
            add_definition(&json, json_add_object(&json, list, NULL), reason);
    }
    json_finish(&json, out);
}

static void write_one(const struct reason_definition *reason, struct buffer *out)
{
    buffer_printf(out, "%s%s%s\n", cli_bold(), reason->id, cli_plain());
    cli_wrap(out, 0, 0, reason->message);
    buffer_puts(out, "\n");
    cli_wrap(out, 0, 0, reason->explanation);
    buffer_puts(out, "\nFix: ");
    cli_wrap(out, 5, 5, reason->fix);
}

static void write_list(struct buffer *out)
{
    FOR_EACH(reason, reason_definitions) {
        buffer_printf(out, "%-28s", reason->id);
        cli_wrap(out, 28, 28, reason->message);
    }
}

int command_explain(const struct invocation *call)
{
    const struct reason_definition *reason = NULL;
    AUTO_BUFFER out = { 0 };

    if (call->argument_count) {
        int code = reason_find(call->arguments[0]);

        if (code < 0)
            return cli_fail("unknown reason '%s'; 'pebsprobe explain' lists them",
                            call->arguments[0]);
        reason = &reason_definitions[code];
    }

    if (call->option[OPTION_JSON])
        write_json(reason, &out);
    else if (reason)
        write_one(reason, &out);
    else
        write_list(&out);
    return cli_print(&out, EXIT_YES);
}
