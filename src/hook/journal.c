/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * This speaks https://systemd.io/JOURNAL_NATIVE_PROTOCOL itself. Loading libsystemd would be a
 * fifth of the worker's time, and sd_journal_sendv() waits for ever on a journald that is stuck.
 */
#include "hook/journal.h"

#include <endian.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include "base/text.h"
#include "report/decision-text.h"

static const struct sockaddr_un journald = { AF_UNIX, "/run/systemd/journal/socket" };
static const struct timeval send_timeout = { .tv_sec = 1 };

/* In the form with a length, a newline in the value cannot start another field. */
static void add_field(struct buffer *entry, const char *name, const char *value)
{
    if (!value || !*value)
        return;

    uint64_t size = htole64(strlen(value));
    buffer_printf(entry, "%s\n", name);
    buffer_append(entry, &size, sizeof(size));
    buffer_printf(entry, "%s\n", value);
}

/* No guest is held up for want of a log, so failure is ignored. */
static void send_entry(struct buffer *entry, int priority, const char *name, const char *message)
{
    add_field(entry, "MESSAGE", message);
    add_field(entry, "PRIORITY", (char[]){ (char)('0' + priority), '\0' });
    add_field(entry, "SYSLOG_IDENTIFIER", "pebsprobe");
    add_field(entry, "PEBSPROBE_DOMAIN", name);

    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || entry->failed ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &send_timeout, sizeof(send_timeout)) < 0)
        return;
    sendto(fd, entry->data, entry->size, MSG_NOSIGNAL, (const struct sockaddr *)&journald,
           sizeof(journald));
}

void journal_decision(const char *operation, const struct domain *domain,
                      const struct verdict *verdict, const struct decision *decision)
{
    AUTO_BUFFER entry = { 0 }, message = { 0 };

    decision_describe(decision, domain->name, SYNTAX_XML, &message);
    decision_describe_jobs(decision, " ", &message);
    add_field(&entry, "PEBSPROBE_UUID", domain->uuid);
    add_field(&entry, "PEBSPROBE_OPERATION", operation);
    add_field(&entry, "PEBSPROBE_REQUEST",
              request_names[requests_effective(&decision->requests, CAPABILITY_PEBS)]);
    add_field(&entry, "PEBSPROBE_OUTCOME", outcome_names[decision->outcome]);
    add_field(&entry, "PEBSPROBE_TIER", tier_names[decision->tier]);
    add_field(&entry, "PEBSPROBE_SOURCE", source_names[verdict->source]);
    FOR_EACH_CAPABILITY(capability)
        if (decision->requests.policy[capability] != REQUEST_NONE)
            add_field(&entry, "PEBSPROBE_CAPABILITY", capability_names[capability]);
    FOR_EACH_REASON(reason, &decision->reasons)
        add_field(&entry, "PEBSPROBE_REASON", reason_id(reason));
    FOR_EACH_REASON(warning, &decision->warnings) {
        add_field(&entry, "PEBSPROBE_WARNING", reason_id(warning));
        if (warning->code != REASON_NOT_LIVE)
            buffer_printf(&message, " Warning: %s", REASON_MESSAGE(warning));
    }
    send_entry(&entry, decision->reasons.count ? LOG_WARNING : LOG_INFO, domain->name,
               buffer_text(&message));
}

void journal_trouble(const char *name, const char *what, int code)
{
    AUTO_BUFFER entry = { 0 };
    char message[512];

    send_entry(
        &entry, LOG_ERR, name,
        text_format(message, sizeof(message), "%s for '%s': %s", what, name, strerror(-code)));
}
