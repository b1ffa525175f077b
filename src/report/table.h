/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Rows of text, written in aligned columns or as CSV. Cells may hold anything. */

#include "base/buffer.h"

#define TABLE_COLUMNS_MAX 32

struct table {
    size_t columns, cell_count;
    size_t width[TABLE_COLUMNS_MAX];
    struct buffer cells; /* printable, each ending in a NUL */
};

/* The first row sets the number of columns. A NULL cell is empty. */
void table_add_row(struct table *table, const char *const *cells, size_t count);
#define TABLE_ROW(table, ...)                                  \
    table_add_row(table, (const char *const[]){ __VA_ARGS__ }, \
                  ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ })))

/* These empty the table. */
void table_write_text(struct table *table, struct buffer *out);
void table_write_csv(struct table *table, struct buffer *out);
