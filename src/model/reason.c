/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/reason.h"

#include "base/text.h"

const struct reason_definition reason_definitions[REASON_COUNT] = {
#define REASON(code, id, message, fix, explanation) { id, message, fix, explanation },
#include "model/reasons.inc"
#undef REASON
};

int reason_find(const char *id)
{
    for (int code = 0; code < REASON_COUNT; code++)
        if (text_equal(reason_definitions[code].id, id))
            return code;
    return -1;
}

bool reasons_contain(const struct reasons *reasons, enum reason_code code)
{
    FOR_EACH_REASON(reason, reasons)
        if (reason->code == code)
            return true;
    return false;
}

void reasons_set_fix(struct reasons *reasons, enum reason_code code, const char *fix)
{
    for (size_t i = 0; i < reasons->count; i++)
        if (reasons->item[i].code == code)
            reasons->item[i].fix = fix;
}

static void append(struct reasons *reasons, enum reason_code code, const char *detail,
                   const char *fix)
{
    if (reasons_contain(reasons, code))
        return;

    struct reason *reason = &reasons->item[reasons->count++];
    char *room = reasons->details + reasons->details_size;
    size_t size = strlen(detail) + 1;

    *reason = (struct reason){ .code = code, .fix = fix };
    if (size == 1 || size > sizeof(reasons->details) - reasons->details_size)
        return;
    memcpy(room, detail, size);
    reasons->details_size += size;
    reason->detail = (uint16_t)(room - (char *)reason);
}

void reasons_add(struct reasons *reasons, enum reason_code code)
{
    append(reasons, code, "", NULL);
}

void reasons_add_detail(struct reasons *reasons, enum reason_code code, const char *format, ...)
{
    char detail[320];
    va_list arguments;

    va_start(arguments, format);
    append(reasons, code, text_vformat(detail, sizeof(detail), format, arguments), NULL);
    va_end(arguments);
}

void reasons_add_copy(struct reasons *reasons, const struct reason *reason)
{
    append(reasons, reason->code, reason_detail(reason), reason->fix);
}

void reasons_extend(struct reasons *reasons, const struct reasons *more)
{
    FOR_EACH_REASON(reason, more)
        reasons_add_copy(reasons, reason);
}

char *reason_format_message(const struct reason *reason, char out[static 512])
{
    const char *sentence = reason_definitions[reason->code].message;

    if (!reason->detail)
        return text_format(out, 512, "%s", sentence);
    return text_format(out, 512, "%.*s (%s).", (int)strlen(sentence) - 1, sentence,
                       reason_detail(reason));
}
