#include "ui/draw/cursor.h"

void cursor_deinit(struct cursor *cursor)
{
    array_free(&cursor->keys);
}

void cursor_update(struct cursor *cursor, size_t count,
                   uint64_t (*key_of)(const void *context, size_t row), const void *context)
{
    bool seeking = cursor->follows && cursor->keys.count;
    uint64_t sought = seeking ? cursor->keys.items[cursor->selected] : 0;
    cursor->selected = MIN(cursor->selected, count ? count - 1 : 0);
    cursor->keys.count = 0;
    for (size_t row = 0; row < count; row++) {
        array_push(&cursor->keys, key_of(context, row));
        if (seeking && *array_last(&cursor->keys) == sought) {
            cursor->selected = row;
            seeking = false;
        }
    }
}

/* Where a move leads, before it is held to its bounds. False if the action is no move. */
static bool destination(enum action action, long page, long last, long *position)
{
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        *position += action == ACTION_UP ? -1 : 1;
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        *position += action == ACTION_PAGE_UP ? -page : page;
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        *position = action == ACTION_FIRST ? 0 : last;
        return true;
    default:
        return false;
    }
}

bool cursor_move(struct cursor *cursor, struct command *command)
{
    long last = MAX((long)cursor->keys.count - 1, 0);
    long row = (long)cursor->selected;
    if (command->action == ACTION_PICK && command->index == cursor->selected)
        command->action = ACTION_OPEN;
    if (command->action == ACTION_OPEN)
        cursor->follows = true; /* so that the way back leads to the same row */

    if (command->action == ACTION_PICK)
        row = (long)command->index;
    else if (!destination(command->action, (long)cursor->page, last, &row))
        return false;
    cursor->selected = (size_t)CLAMP(row, 0, last);
    cursor->follows = command->action != ACTION_FIRST;
    return true;
}

size_t cursor_end(const struct cursor *cursor)
{
    return MIN(cursor->top + cursor->page, cursor->keys.count);
}

void cursor_draw(struct cursor *cursor, struct pen *pen,
                 void (*draw)(struct pen *line, const void *context, size_t row),
                 const void *context)
{
    size_t page = cursor->page = (size_t)MAX(pen_lines(pen), 1);
    size_t last_top = cursor->keys.count > page ? cursor->keys.count - page : 0;
    cursor->top = MIN(MIN(cursor->top, last_top), cursor->selected);
    if (cursor->selected >= cursor->top + page)
        cursor->top = cursor->selected - page + 1;

    for (size_t row = cursor->top; row < cursor_end(cursor); row++) {
        struct pen line = pen_take_lines(pen, 1);
        pen_zone(&line, (struct command){ACTION_PICK, row});
        draw(&line, context, row);
        if (row == cursor->selected)
            pen_select(&line);
    }
}

static int last_top_of(const struct scroll *scroll)
{
    return MAX(scroll->lines - scroll->page, 0);
}

bool scroll_move(struct scroll *scroll, enum action action)
{
    long top = scroll->top;
    if (!destination(action, MAX(scroll->page - 1, 1), last_top_of(scroll), &top))
        return false;
    scroll->top = (int)CLAMP(top, 0, last_top_of(scroll));
    return true;
}

void scroll_draw(struct scroll *scroll, struct pen *pen,
                 void (*draw)(struct pen *page, const void *context), const void *context)
{
    struct pen page = pen_take_lines(pen, pen_lines(pen));
    struct pen margin = pen_cut_right(&page, 1);

    struct pen unseen = {.canvas = page.canvas, .width = page.width};
    draw(&unseen, context);
    scroll->lines = unseen.y;
    scroll->page = page.height;
    scroll->top = MIN(scroll->top, last_top_of(scroll));

    page.y = -scroll->top;
    draw(&page, context);

    if (scroll->top > 0)
        pen_text(&margin, ROLE_KEY, "▲");
    margin.x = 0;
    margin.y = margin.height - 1;
    if (scroll->top < last_top_of(scroll))
        pen_text(&margin, ROLE_KEY, "▼");
}
