/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/shell.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,.:/@%"

void shell_quote(const char *word, struct buffer *out)
{
    if (*word && !word[strspn(word, SHELL_SAFE)]) {
        buffer_puts(out, word);
        return;
    }
    buffer_puts(out, "'");
    for (; *word; word++)
        if (*word == '\'' || *word == '\\')
            buffer_printf(out, "'\\%c'", *word);
        else
            buffer_append(out, word, 1);
    buffer_puts(out, "'");
}
