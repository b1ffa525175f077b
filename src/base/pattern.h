/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * Whether TEXT matches the shell PATTERN, character by character in UTF-8, whatever the locale of
 * the process. Returns 1, 0 or a negative errno.
 */
int pattern_matches(const char *pattern, const char *text);
