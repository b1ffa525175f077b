/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/qemu-option.h"

#include "base/text.h"

static void copy_unescaped(char *out, size_t room, const char *from, const char *end)
{
    for (; from < end && room > 1; room--, from += *from == ',' ? 2 : 1)
        *out++ = *from;
    *out = '\0';
}

bool qemu_option_next(const char **cursor, bool escapes, struct qemu_option *option)
{
    const char *start = *cursor + strspn(*cursor, ","), *end = strchrnul(start, ',');

    if (!*start)
        return false;
    while (escapes && end[0] == ',' && end[1] == ',')
        end = strchrnul(end + 2, ',');
    *cursor = end;

    *option = (struct qemu_option){ .start = start, .size = (size_t)(end - start) };
    if (*start == '+' || *start == '-')
        option->sign = *start++;

    const char *equals = option->sign ? NULL : memchr(start, '=', (size_t)(end - start));
    option->has_value = equals != NULL;
    copy_unescaped(option->key, sizeof(option->key), start, equals ? equals : end);
    copy_unescaped(option->value, sizeof(option->value), equals ? equals + 1 : option->start, end);
    for (char *underscore; (underscore = strchr(option->key, '_'));)
        *underscore = '-';
    return true;
}

bool qemu_option_find(const char *text, const char *key, const char *implied_key,
                      struct qemu_option *ret)
{
    struct qemu_option option;
    bool found = false;

    for (const char *cursor = text; qemu_option_next(&cursor, true, &option);) {
        bool implied = option.start == text && !option.has_value && implied_key;
        bool negated =
            !implied && !option.has_value && text_equal(text_after(option.key, "no"), key);

        if (negated)
            option.sign = '-';
        if (negated || text_equal(implied ? implied_key : option.key, key)) {
            *ret = option;
            found = true;
        }
    }
    return found;
}

enum state qemu_option_bool(const struct qemu_option *option)
{
    static const char *const yes[] = { "on", "yes", "true", "y" }, *const no[] = { "off", "no",
                                                                                   "false", "n" };

    if (!option->has_value)
        return state_of(option->sign != '-');
    return TEXT_LOOKUP(yes, option->value) >= 0  ? STATE_YES
           : TEXT_LOOKUP(no, option->value) >= 0 ? STATE_NO
                                                 : STATE_UNKNOWN;
}
