#include "ui/terminal/canvas.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/label.h"
#include "base/text.h"

#define ELLIPSIS_CHARACTER 0x2026

void canvas_reset(struct canvas *canvas, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    if (!canvas->cells || width != canvas->width || height != canvas->height)
        canvas->cells = alloc_resize(canvas->cells, count + 1, sizeof *canvas->cells);
    for (size_t i = 0; i < count; i++)
        canvas->cells[i] = (struct cell){' ', ROLE_TEXT};
    canvas->width = width;
    canvas->height = height;
    canvas->zones.count = 0;
    canvas->cursor_x = canvas->cursor_y = 0;
    canvas->typing = false;
}

void canvas_deinit(struct canvas *canvas)
{
    free(canvas->cells);
    array_free(&canvas->zones);
}

struct cell *canvas_line(const struct canvas *canvas, int y)
{
    return canvas->cells + (ptrdiff_t)y * canvas->width;
}

/* Not by wctomb(3): the locale may have no UTF-8, and the text is for a file. */
static char *put_utf8(char *end, uint32_t character)
{
    static const uint8_t first_bytes[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *end++ = (char)(first_bytes[following] | character >> 6 * following);
    while (following-- > 0)
        *end++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return end;
}

char *canvas_text(const struct canvas *canvas)
{
    char *text = alloc_zeroed((size_t)canvas->height + 1, (size_t)canvas->width * 4 + 1);
    char *end = text;
    for (int y = 0; y < canvas->height; y++) {
        const struct cell *cells = canvas_line(canvas, y);
        for (int x = 0; x < canvas->width; x++)
            if (cells[x].character)
                end = put_utf8(end, cells[x].character);
        while (end > text && end[-1] == ' ')
            end--;
        *end++ = '\n';
    }
    *end = '\0';
    return text;
}

struct command canvas_command_at(const struct canvas *canvas, int x, int y)
{
    array_each (zone, &canvas->zones)
        if (zone->y == y && x >= zone->x && x < zone->x + zone->width)
            return zone->command;
    return (struct command){ACTION_NONE, 0};
}

struct pen canvas_pen(struct canvas *canvas)
{
    return (struct pen){.canvas = canvas, .width = canvas->width, .height = canvas->height};
}

static uint32_t next_printable(const char **text)
{
    uint32_t character = text_next_character(text);
    return text_is_control(character) ? '?' : character;
}

/* A character that the locale lacks takes one cell, for its stand-in. */
static int width_of(uint32_t character)
{
    int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : width;
}

int text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += width_of(next_printable(&text));
    return width;
}

size_t text_head(const char *text, int width)
{
    const char *end = text;
    for (const char *next = text; *next && (width -= width_of(next_printable(&next))) >= 0;)
        end = next;
    return (size_t)(end - text);
}

const char *text_tail(const char *text, int width)
{
    for (int excess = text_width(text) - width; excess > 0 && *text;)
        excess -= width_of(next_printable(&text));
    return text;
}

bool pen_is_visible(const struct pen *pen)
{
    return pen->y >= 0 && pen->y < pen->height && pen->width > 0;
}

int pen_room(const struct pen *pen)
{
    return MAX(pen->width - pen->x, 0);
}

int pen_lines(const struct pen *pen)
{
    return MAX(pen->height - pen->y, 0);
}

void pen_newline(struct pen *pen)
{
    pen->x = 0;
    pen->y++;
}

static struct cell *line_of(const struct pen *pen)
{
    return canvas_line(pen->canvas, pen->top + pen->y) + pen->left;
}

/* Combining marks are left out: terminals disagree on what they do to a cell. */
static void put(struct pen *pen, enum role role, uint32_t character)
{
    int width = width_of(character);
    if (pen_is_visible(pen) && width <= pen_room(pen))
        for (int i = 0; i < width; i++)
            line_of(pen)[pen->x + i] = (struct cell){i ? 0 : character, role};
    pen->x += width;
}

static void put_bytes(struct pen *pen, enum role role, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;)
        put(pen, role, next_printable(&text));
}

void pen_text(struct pen *pen, enum role role, const char *text)
{
    size_t size = text_head(text, pen_room(pen));
    if (!text[size]) {
        put_bytes(pen, role, text, size);
    } else if (pen_room(pen)) {
        put_bytes(pen, role, text, text_head(text, pen_room(pen) - 1));
        put(pen, role, ELLIPSIS_CHARACTER);
        pen->x = pen->width;
    }
}

void pen_format(struct pen *pen, enum role role, const char *format, ...)
{
    char text[LABEL_MAX];
    TEXT_FORMAT_ARGUMENTS(text, format);
    pen_text(pen, role, text);
}

void pen_right(struct pen *pen, enum role role, const char *format, ...)
{
    char text[LABEL_MAX];
    TEXT_FORMAT_ARGUMENTS(text, format);
    pen->x = MAX(pen->x, pen->width - text_width(text));
    pen_text(pen, role, text);
}

void pen_paragraph(struct pen *pen, enum role role, const char *text, int most_lines)
{
    int indent = pen->x;
    for (; most_lines > 1; most_lines--) {
        size_t size = text_head(text, pen_room(pen));
        if (!size || !text[size])
            break;
        const char *space = memrchr(text, ' ', size + 1);
        if (space && (size_t)(space - text) > size / 2)
            size = (size_t)(space - text);
        put_bytes(pen, role, text, size);
        text += size + strspn(text + size, " ");
        pen->x = indent;
        pen->y++;
    }
    pen_text(pen, role, text);
    pen_newline(pen);
}

/* Names hold dots too, but none with a space after it. */
static void put_sentences(struct pen *pen, enum role role, const char *text)
{
    for (int indent = pen->x; *text; pen->x = *text ? indent : 0) {
        const char *stop = strstr(text, ". ");
        size_t size = stop ? (size_t)(stop - text) + 1 : strlen(text);
        AUTO_FREE char *sentence = alloc_checked(strndup(text, size));
        pen_paragraph(pen, role, sentence, INT_MAX);
        text += size + strspn(text + size, " ");
    }
}

void pen_sentences(struct pen *pen, enum role role, const char *text, int most_lines)
{
    struct pen unseen = {.width = pen->width, .x = pen->x};
    put_sentences(&unseen, role, text);
    if (unseen.y > 1 && unseen.y <= most_lines)
        put_sentences(pen, role, text);
    else
        pen_paragraph(pen, role, text, most_lines);
}

int paragraph_lines(const char *text, int width)
{
    struct pen unseen = {.width = width};
    pen_paragraph(&unseen, ROLE_TEXT, text, INT_MAX);
    return unseen.y;
}

void pen_fill(struct pen *pen, enum role role, const char *glyph)
{
    uint32_t character = next_printable(&glyph);
    while (pen_room(pen))
        put(pen, role, character);
}

void pen_rule(struct pen *pen, const char *title, ...)
{
    char text[LABEL_MAX];
    TEXT_FORMAT_ARGUMENTS(text, title);
    pen_text(pen, ROLE_FAINT, "── ");
    pen_text(pen, ROLE_TITLE, text);
    pen->x++;
    pen_fill(pen, ROLE_FAINT, "─");
    pen_newline(pen);
}

void pen_paint(const struct pen *pen, enum role role)
{
    for (int x = 0; pen_is_visible(pen) && x < pen->width; x++)
        line_of(pen)[x].role = role;
}

void pen_select(const struct pen *pen)
{
    pen_paint(pen, ROLE_SELECTED);
    if (pen_is_visible(pen) && !pen->canvas->typing) {
        pen->canvas->cursor_x = pen->left;
        pen->canvas->cursor_y = pen->top + pen->y;
    }
}

void pen_zone(const struct pen *pen, struct command command)
{
    if (pen_is_visible(pen))
        array_push(&pen->canvas->zones,
                   (struct zone){pen->left, pen->top + pen->y, pen->width, command});
}

struct pen pen_take_cells(struct pen *pen, int width)
{
    struct pen cells = {.canvas = pen->canvas,
                        .left = pen->left + pen->x,
                        .top = pen->top + pen->y,
                        .width = CLAMP(width, 0, pen_room(pen)),
                        .height = pen_is_visible(pen)};
    pen->x += cells.width;
    return cells;
}

struct pen pen_take_lines(struct pen *pen, int height)
{
    struct pen lines = {.canvas = pen->canvas,
                        .left = pen->left,
                        .top = pen->top + pen->y,
                        .width = pen->width,
                        .height = CLAMP(height, 0, pen_lines(pen))};
    pen->y += lines.height;
    return lines;
}

struct pen pen_cut_bottom(struct pen *pen, int height)
{
    struct pen rest = *pen;
    rest.y = pen->height -= CLAMP(height, 0, pen_lines(pen));
    return pen_take_lines(&rest, height);
}

struct pen pen_cut_right(struct pen *pen, int width)
{
    struct pen right = *pen;
    right.width = CLAMP(width, 0, pen->width);
    pen->width -= right.width;
    right.left += pen->width;
    return right;
}
