/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/shell.h"

#include <errno.h>

#define BLANKS " \t"
#define SHELL_SPECIAL "\n$`|&;<>()*?["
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

/* Removes the quoting from the word at *CURSOR, ends it, and moves past it. */
static bool unquote_word(char **cursor)
{
    char *in = *cursor, *out = *cursor, quote = 0;

    for (; *in && (quote || !strchr(BLANKS, *in)); in++) {
        if (quote ? *in == quote : *in == '\'' || *in == '"')
            quote = (char)(quote ? 0 : *in);
        else if (!quote && *in == '\\' && in[1])
            *out++ = *++in;
        else if (quote != '\'' && strchr(quote ? "$`\\" : SHELL_SPECIAL, *in))
            return false;
        else
            *out++ = *in;
    }
    *cursor = in + (*in != '\0');
    *out = '\0';
    return !quote;
}

int shell_split(char *text, const char ***ret)
{
    AUTO_FREE const char **words = calloc(strlen(text) / 2 + 2, sizeof(*words));

    if (!words)
        return -ENOMEM;
    for (size_t count = 0; *(text += strspn(text, BLANKS)); count++) {
        words[count] = text;
        if (!unquote_word(&text))
            return -EINVAL;
    }
    *ret = TAKE(words);
    return 0;
}

void shell_write_line(const char *const *words, struct buffer *out)
{
    for (; *words; words++) {
        shell_quote(*words, out);
        buffer_puts(out, words[1] ? " " : "\n");
    }
}
