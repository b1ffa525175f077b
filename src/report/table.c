/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/table.h"

#include "base/text.h"

static size_t width_of(const char *text)
{
    size_t characters = 0;

    for (; *text; text++)
        characters += (*text & 0xc0) != 0x80;
    return characters;
}

void table_add_row(struct table *table, const char *const *cells, size_t count)
{
    if (!table->columns)
        table->columns = count;

    for (size_t column = 0; column < table->columns; column++) {
        char text[1024];
        size_t width = width_of(
            text_copy(text, sizeof(text), column < count && cells[column] ? cells[column] : ""));

        if (width > table->width[column])
            table->width[column] = width;
        buffer_append(&table->cells, text, strlen(text) + 1);
        table->cell_count++;
    }
}

static void write_padded(const struct table *table, size_t column, const char *cell,
                         struct buffer *out)
{
    buffer_puts(out, cell);
    if (column + 1 == table->columns) {
        while (out->size > 0 && out->data[out->size - 1] == ' ')
            buffer_truncate(out, out->size - 1);
        buffer_puts(out, "\n");
        return;
    }
    for (size_t width = width_of(cell); width < table->width[column] + 2; width++)
        buffer_append(out, " ", 1);
}

static void write_quoted(const struct table *table, size_t column, const char *cell,
                         struct buffer *out)
{
    /* A spreadsheet would take these for the start of a formula. */
    bool formula = cell[strspn(cell, " ")] && strchr("=+-@", cell[strspn(cell, " ")]);

    if (formula || strpbrk(cell, "\",;")) {
        buffer_puts(out, formula ? "\"'" : "\"");
        for (; *cell; cell++)
            buffer_append(out, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
        buffer_puts(out, "\"");
    } else {
        buffer_puts(out, cell);
    }
    buffer_puts(out, column + 1 == table->columns ? "\n" : ",");
}

static void write_cells(struct table *table,
                        void (*write)(const struct table *, size_t, const char *, struct buffer *),
                        struct buffer *out)
{
    const char *cell = table->cells.data;

    out->failed |= table->cells.failed;
    for (size_t i = 0; !out->failed && i < table->cell_count; i++, cell += strlen(cell) + 1)
        write(table, i % table->columns, cell, out);
    buffer_clear(&table->cells);
    *table = (struct table){ 0 };
}

void table_write_text(struct table *table, struct buffer *out)
{
    write_cells(table, write_padded, out);
}

void table_write_csv(struct table *table, struct buffer *out)
{
    write_cells(table, write_quoted, out);
}
