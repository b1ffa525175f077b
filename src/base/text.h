/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Comparing strings, and making other people's strings safe to show. */

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macro.h"

#define TEXT_SPACE " \t\r\n"

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

/* What follows PREFIX in TEXT, or NULL. */
const char *text_after(const char *text, const char *prefix);

/* The index of TEXT in NAMES, or -1. */
int text_lookup(const char *const *names, size_t count, const char *text);
#define TEXT_LOOKUP(names, text) text_lookup(names, ARRAY_SIZE(names), text)

/* The line of TEXT in which PLACE is, from 1. */
unsigned text_line_number(const char *text, const char *place);

/* The length of the UTF-8 character at TEXT, or 0 if it is malformed or NUL. */
size_t text_character_size(const char *text);
bool text_is_utf8(const char *text);

/* Reads digits in BASE, with no sign or space. Returns the rest, or NULL on none or overflow. */
const char *text_read_number(const char *text, unsigned base, uint64_t *ret);

/*
 * Like strlcpy() and snprintf(), but the result is one printable line of UTF-8: control characters
 * and stray bytes become \xNN, and a cut never splits a character. They return OUT.
 */
char *text_copy(char *out, size_t size, const char *text);
char *text_format(char *out, size_t size, const char *format, ...) PRINTF(3);
char *text_vformat(char *out, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* A printable copy that lives until the end of the enclosing block. */
#define PRINTABLE(text) text_copy((char[512]){ 0 }, 512, text)

/* "512 MiB" or "4.0 GiB", with the same lifetime. */
char *text_format_size(char out[static 32], uint64_t bytes);
#define SIZE_TEXT(bytes) text_format_size((char[32]){ 0 }, bytes)

/* The character at TEXT if it would act on a terminal instead of showing, or else 0. */
uint32_t text_control_character(const char *text);
