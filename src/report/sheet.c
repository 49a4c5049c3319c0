#include "report/sheet.h"

#include "base/label.h"
#include "base/text.h"

/* A longer cell pushes the rest of its own row aside, and not that of every row. */
#define WIDTH_MAX 48

void sheet_column(struct sheet *sheet, const char *title, bool right)
{
    array_push(&sheet->columns, (struct sheet_column){title, right});
}

void sheet_cell(struct sheet *sheet, const char *format, ...)
{
    char text[LABEL_MAX];
    TEXT_FORMAT_ARGUMENTS(text, format);
    array_push(&sheet->cells, text_printable(text));
}

size_t sheet_rows(const struct sheet *sheet)
{
    return sheet->columns.count > 0 ? sheet->cells.count / sheet->columns.count : 0;
}

static int length_of(const char *text)
{
    int characters = 0;
    for (; *text; characters++)
        text_next_character(&text);
    return characters;
}

/* Row 0 is the headings. */
static const char *cell_at(const struct sheet *sheet, size_t row, size_t column)
{
    return row == 0 ? sheet->columns.items[column].title
                    : sheet->cells.items[(row - 1) * sheet->columns.count + column];
}

void sheet_write(const struct sheet *sheet, FILE *out, const char *margin, const char *gap)
{
    size_t columns = sheet->columns.count;
    AUTO_FREE int *widths = alloc_zeroed(columns, sizeof *widths);
    for (size_t row = 0; row <= sheet_rows(sheet); row++)
        for (size_t i = 0; i < columns; i++)
            widths[i] = CLAMP(length_of(cell_at(sheet, row, i)), widths[i], WIDTH_MAX);

    for (size_t row = 0; row <= sheet_rows(sheet); row++) {
        for (size_t i = 0; i < columns; i++) {
            const char *cell = cell_at(sheet, row, i);
            int padding = MAX(widths[i] - length_of(cell), 0);
            bool right = sheet->columns.items[i].right;
            fprintf(out, "%s%*s%s%*s", i == 0 ? margin : gap, right ? padding : 0, "", cell,
                    right || i == columns - 1 ? 0 : padding, "");
        }
        fputc('\n', out);
    }
}

void sheet_deinit(struct sheet *sheet)
{
    array_each (cell, &sheet->cells)
        free(*cell);
    array_free(&sheet->cells);
    array_free(&sheet->columns);
    free(sheet->title);
    *sheet = (struct sheet){0};
}
