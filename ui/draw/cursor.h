/* The selection in a list whose rows come, go and change places; and scrolling in plain text. */
#pragma once

#include "ui/terminal/canvas.h"

/* A zeroed one rests on the first row, whichever that is, until the user moves it. */
struct cursor {
    ARRAY(uint64_t) keys; /* what each row stands for */
    size_t selected, top, page;
    bool follows;
};

void cursor_deinit(struct cursor *cursor);

/* Replaces the rows, and follows the selected one to its new place. */
void cursor_update(struct cursor *cursor, size_t count,
                   uint64_t (*key_of)(const void *context, size_t row), const void *context);

/* Whether the command was a move. A click on the selected row becomes ACTION_OPEN instead. */
bool cursor_move(struct cursor *cursor, struct command *command);

/* Scrolls to the selection, and draws each row in sight on a line of its own. */
void cursor_draw(struct cursor *cursor, struct pen *pen,
                 void (*draw)(struct pen *line, const void *context, size_t row),
                 const void *context);

/* One past the last row in sight. */
size_t cursor_end(const struct cursor *cursor);

struct scroll {
    int top, page, lines;
};

bool scroll_move(struct scroll *scroll, enum action action);

/* Draws text of any length in the rest of the pen's box. */
void scroll_draw(struct scroll *scroll, struct pen *pen,
                 void (*draw)(struct pen *page, const void *context), const void *context);
