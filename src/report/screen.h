/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Text for a terminal. */

#include "base/buffer.h"
#include "model/state.h"

/* Appends TEXT, which starts at COLUMN, wrapped to the screen with later lines at INDENT. */
void screen_wrap(struct buffer *out, size_t column, size_t indent, const char *text);

/* Escape sequences for stdout: empty unless it is a terminal and NO_COLOR is unset or empty. */
const char *screen_colour(enum state state);
const char *screen_bold(void);
const char *screen_plain(void);
