/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* No tag has a "<" inside it, so each lies within the text from one "<" to the next. */
#include "hook/triage.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/pattern.h"
#include "base/text.h"
#include "model/capability.h"
#include "platform/libvirt/namespace.h"

#define FOR_EACH_TAG(tag, xml) \
    for (const char *tag = strchr(xml, '<'); tag; tag = strchr(tag + 1, '<'))

/* Under any prefix, and in any case. */
static bool is_named(const char *tag, const char *name)
{
    size_t size = strcspn(++tag, " \t\r\n/><");
    const char *colon = memchr(tag, ':', size), *local = colon ? colon + 1 : tag;

    return (size_t)(tag + size - local) == strlen(name) &&
           strncasecmp(local, name, strlen(name)) == 0;
}

static const char *find_in_tag(const char *from, const char *word)
{
    for (from++; *from && *from != '<'; from++)
        if (strncasecmp(from, word, strlen(word)) == 0)
            return from;
    return NULL;
}

bool triage_has_record(const char *xml)
{
    return strstr(xml, "=\"" RECORD_NAMESPACE "\"") || strstr(xml, "='" RECORD_NAMESPACE "'");
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

/* As a word of its own, so that "intel-pt" and "xsaveopt" are not "pt". In -cpu it follows a comma.
 */
static bool names_capability(const char *tag, bool after_comma)
{
    FOR_EACH(name, capability_names)
        for (const char *found = tag; (found = find_in_tag(found, *name));) {
            const char *before = found - 1 - (after_comma && strchr("+-", found[-1]));
            bool starts = after_comma ? *before == ',' : !is_name_character(*before);

            if (starts && (!is_name_character(found[strlen(*name)]) || strcmp(*name, "pebs") == 0))
                return true;
        }
    return false;
}

bool triage_might_opt_in(const char *xml)
{
    FOR_EACH_TAG(tag, xml)
        if (is_named(tag, "pebs") || (is_named(tag, "flavor") && find_in_tag(tag, "pebs")) ||
            (is_named(tag, "feature") && names_capability(tag, false)) ||
            (is_named(tag, "arg") &&
             (names_capability(tag, true) || find_in_tag(tag, "-pebsprobe"))))
            return true;
    return strstr(xml, RECORD_NAMESPACE) != NULL;
}

/* Returns false if TEXT is too long, or has a spelling that only a parser can read. */
static bool copy_plain(const char *text, size_t size, char out[static 256])
{
    if (size >= 256)
        return false;
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~' || text[i] == '&')
            return false;
    *stpncpy(out, text, size) = '\0';
    return true;
}

static bool might_have_name(const char *xml, const char *pattern)
{
    FOR_EACH_TAG(tag, xml) {
        const char *start = strchr(tag, '>'), *end = strchr(tag + 1, '<');
        char name[256];

        if (!is_named(tag, "name") || !end)
            continue;
        if (!start || start > end || end[1] != '/' ||
            !copy_plain(start + 1, (size_t)(end - start - 1), name) ||
            pattern_matches(pattern, name) != 0)
            return true;
    }
    return false;
}

bool triage_policy_might_ask(const char *policy, const char *xml)
{
    FOR_EACH_TAG(tag, policy) {
        if (!is_named(tag, "rule") || !find_in_tag(tag, "request"))
            continue;
        for (const char *found = tag; (found = find_in_tag(found, "domain"));) {
            const char *quote = found + strlen("domain");
            char pattern[256];

            quote += strspn(quote, TEXT_SPACE "=");
            if (*quote != '"' && *quote != '\'')
                continue;
            if (!copy_plain(quote + 1, (size_t)(strchrnul(quote + 1, *quote) - quote - 1),
                            pattern) ||
                might_have_name(xml, pattern))
                return true;
        }
    }
    return false;
}

bool triage_might_lock(const char *xml)
{
    return strstr(xml, "<locked") || strstr(xml, "mem-lock");
}

/* PEBS takes migratable=off in some spelling, or a property. libvirt itself writes only
 * migratable='on'. An LBR, which can leak, counts too. */
bool triage_might_get_pebs(const char *xml)
{
    FOR_EACH_TAG(tag, xml) {
        if (!is_named(tag, "cpu") && !is_named(tag, "arg"))
            continue;
        for (const char *found = tag; (found = find_in_tag(found, "migratable"));)
            if (strncmp(found, "migratable='on'", strlen("migratable='on'")) != 0)
                return true;
        if (find_in_tag(tag, "-readconfig") || find_in_tag(tag, "pebs") ||
            find_in_tag(tag, "lbr-fmt"))
            return true;
    }
    return false;
}

bool triage_snapshot_has_memory(const char *xml)
{
    const char *state = strstr(xml, "<state>");

    return state && (text_after(state, "<state>running<") || text_after(state, "<state>paused<"));
}

bool triage_has_pebs_property(const char *xml)
{
    return strstr(xml, "cpu.pebs=on") != NULL;
}
