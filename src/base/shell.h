/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"

/* Appends WORD so that a shell, and Perl's shellwords() too, would read it back as it is. */
void shell_quote(const char *word, struct buffer *out);

/* The same for each of the WORDS, which end in NULL, as one line. */
void shell_write_line(const char *const *words, struct buffer *out);

/*
 * Splits TEXT in place into the words of one command, and returns them as a new array that ends in
 * NULL. It fails with -EINVAL for what a shell would expand or run, which wordexp() would carry
 * out.
 */
int shell_split(char *text, const char ***ret);
