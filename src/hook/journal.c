/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "hook/journal.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/text.h"
#include "policy/decision-text.h"

struct entry {
    struct buffer text;
    struct iovec fields[12 + 2 * REASONS_MAX]; /* only their lengths, until the text stops moving */
    int count;
};

static void add_field(struct entry *entry, const char *name, const char *value)
{
    size_t before = entry->text.size;

    if (!value || !*value)
        return;
    buffer_printf(&entry->text, "%s=%s", name, value);
    entry->fields[entry->count++].iov_len = entry->text.size - before;
}

static void send_entry(struct entry *entry, int priority, const char *name, const char *message)
{
    add_field(entry, "MESSAGE", message);
    add_field(entry, "PRIORITY", (char[]){ (char)('0' + priority), '\0' });
    add_field(entry, "SYSLOG_IDENTIFIER", "pebsprobe");
    add_field(entry, "PEBSPROBE_DOMAIN", name);

    if (!entry->text.failed) {
        char *next = entry->text.data;

        for (int i = 0; i < entry->count; next += entry->fields[i++].iov_len)
            entry->fields[i].iov_base = next;
        sd_journal_sendv(entry->fields, entry->count);
    }
    buffer_clear(&entry->text);
}

void journal_decision(const char *operation, const struct domain *domain,
                      const struct verdict *verdict, const struct decision *decision)
{
    bool trouble = decision->reasons.count || reasons_contain(&decision->warnings, REASON_RESTORED);
    struct entry entry = { 0 };
    AUTO_BUFFER message = { 0 };

    decision_describe(decision, domain->name, OPTIONAL_IN_XML, &message);
    add_field(&entry, "PEBSPROBE_UUID", domain->uuid);
    add_field(&entry, "PEBSPROBE_OPERATION", operation);
    add_field(&entry, "PEBSPROBE_REQUEST", request_names[decision->request]);
    add_field(&entry, "PEBSPROBE_OUTCOME", outcome_names[decision->outcome]);
    add_field(&entry, "PEBSPROBE_TIER", tier_names[decision->tier]);
    add_field(&entry, "PEBSPROBE_SOURCE", source_names[verdict->source]);
    FOR_EACH_REASON(reason, &decision->reasons)
        add_field(&entry, "PEBSPROBE_REASON", reason_id(reason));
    FOR_EACH_REASON(warning, &decision->warnings) {
        add_field(&entry, "PEBSPROBE_WARNING", reason_id(warning));
        if (warning->code != REASON_NOT_LIVE)
            buffer_printf(&message, " Warning: %s", REASON_MESSAGE(warning));
    }
    send_entry(&entry, trouble ? LOG_WARNING : LOG_INFO, domain->name, buffer_text(&message));
}

void journal_trouble(const char *name, const char *what, int code)
{
    struct entry entry = { 0 };
    char message[512];

    send_entry(
        &entry, LOG_ERR, name,
        text_format(message, sizeof(message), "%s for '%s': %s", what, name, strerror(-code)));
}
