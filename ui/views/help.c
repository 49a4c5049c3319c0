/* The keys and the columns, straight from their tables. */
#include <limits.h>

#include "ui/views/views.h"

#define TERM_WIDTH 16

static void draw_meaning(struct pen *page, const char *meaning)
{
    page->x = MAX(page->x + 1, MIN(TERM_WIDTH, page->width / 3));
    pen_paragraph(page, ROLE_TEXT, meaning, INT_MAX);
}

static void draw_page(struct pen *page, __attribute__((unused)) const void *context)
{
    for (const struct binding *binding = keymap; binding < keymap + keymap_count; binding++) {
        if (binding->topic)
            pen_rule(page, "%s", binding->topic);
        for (size_t i = 0; i < BINDING_KEYS_MAX && binding->keys[i]; i++)
            pen_format(page, ROLE_KEY, " %s", binding->keys[i]);
        draw_meaning(page, binding->help);
    }
    pen_rule(page, "Mouse");
    page->x = 1;
    pen_paragraph(page, ROLE_TEXT,
                  "Click a row to select it, again to open it; a heading to sort; a key in the bar;"
                  " the timeline to seek. The wheel moves. Shift selects text in most terminals.",
                  INT_MAX);
    pen_rule(page, "Columns");
    for (enum thread_column column = 0; column < COLUMN_COUNT; column++) {
        pen_format(page, ROLE_STRONG, " %s", column_contents[column].title);
        draw_meaning(page, thread_columns[column].meaning);
    }
}

static void draw(struct view *view, struct pen *pen)
{
    scroll_draw(&view->scroll, pen, draw_page, NULL);
}

static bool obey(struct view *view, struct command command)
{
    return scroll_move(&view->scroll, command.action);
}

static const struct hint hints[] = {
    {ACTION_UP, "scroll", 2, 1}, {ACTION_PAGE_UP, "page", 3, 1}, {0}};

const struct view_type help_view = {
    .size = sizeof(struct view),
    .hints = hints,
    .placement = OVER_TOP,
    .draw = draw,
    .obey = obey,
};
