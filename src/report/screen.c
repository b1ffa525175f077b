/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/screen.h"

#include "base/text.h"

#define SCREEN_WIDTH 80

void screen_wrap(struct buffer *out, size_t column, size_t indent, const char *text)
{
    for (bool first = true; *text; first = false) {
        size_t word = strcspn(text, " ");

        if (!first && column + 1 + word > SCREEN_WIDTH) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!first) {
            buffer_puts(out, " ");
            column++;
        }
        buffer_append(out, text, word);
        column += word;
        text += word + strspn(text + word, " ");
    }
    buffer_puts(out, "\n");
}

static const char *if_coloured(const char *sequence)
{
    const char *no_color = getenv("NO_COLOR");
    bool coloured =
        !(no_color && *no_color) && !text_equal(getenv("TERM"), "dumb") && isatty(STDOUT_FILENO);

    return coloured ? sequence : "";
}

const char *screen_colour(enum state state)
{
    return if_coloured(state == STATE_YES  ? "\033[32m"
                       : state == STATE_NO ? "\033[31m"
                                           : "\033[33m");
}

const char *screen_bold(void)
{
    return if_coloured("\033[1m");
}

const char *screen_plain(void)
{
    return if_coloured("\033[0m");
}
