/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"

/* Appends WORD so that a shell, and Perl's shellwords() too, would read it back as it is. */
void shell_quote(const char *word, struct buffer *out);
