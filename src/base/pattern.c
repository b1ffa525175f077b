/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pattern.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>

#include "base/buffer.h"
#include "base/text.h"

static int match_in(const char *locale_name, const char *pattern, const char *text)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, locale_name, NULL);
    if (!locale)
        return -errno;

    locale_t callers = uselocale(locale);
    int r = fnmatch(pattern, text, 0);
    uselocale(callers);
    freelocale(locale);
    return r == 0 ? 1 : r == FNM_NOMATCH ? 0 : -ENOMEM;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

int pattern_matches(const char *pattern, const char *text)
{
    AUTO_BUFFER wide_pattern = { 0 }, wide_text = { 0 };

    /* This needs no file, so the common case cannot fail. */
    if (is_ascii(text) || !text_is_utf8(text))
        return match_in("C", pattern, text);

    /*
     * Where the characters do not match, glibc tries the bytes too, so that "??" would match "é". A
     * start that matches only as characters rules that out.
     */
    buffer_printf(&wide_pattern, "?/%s", pattern);
    buffer_printf(&wide_text, "é/%s", text);
    if (wide_pattern.failed || wide_text.failed)
        return -ENOMEM;
    return match_in("C.UTF-8", wide_pattern.data, wide_text.data);
}
