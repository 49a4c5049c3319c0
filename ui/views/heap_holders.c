/* What holds the instances of one class: the commonest paths from a static field or a thread. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "ui/views/heap_order.h"

#define SHARE_WIDTH 8

struct holders {
    struct view view;
    const char *class;
};

/* "static Cache.entries" for "static com.shop.Cache.entries". A thread's name stays whole. */
static char *without_package(const char *step)
{
    const char *start = step + (text_starts_with(step, "static ") ? strlen("static ") : 0);
    const char *rest = start;
    if (strchr(start, ' '))
        return text_copy(step);
    for (const char *dot; islower((unsigned char)*rest) && (dot = strchr(rest, '.'));)
        rest = dot + 1;
    /* If no part has a capital, the class cannot be told from its package. */
    rest = islower((unsigned char)*rest) ? start : rest;
    return text_format("%.*s%s", (int)(start - step), step, rest);
}

static void draw_path(struct pen *page, const struct census_holder *holder, bool in_full)
{
    struct pen share = pen_take_cells(page, SHARE_WIDTH - 1);
    pen_right(&share, ROLE_MEM, "%.1f%%", holder->share);
    page->x = SHARE_WIDTH;
    array_each (step, &holder->path) {
        AUTO_FREE char *text = in_full ? text_copy(*step) : without_package(*step);
        bool is_root = step == holder->path.items;
        if (!is_root && text_width(text) + (int)strlen(" > ") > pen_room(page)) {
            pen_newline(page);
            page->x = SHARE_WIDTH + 1;
        }
        pen_text(page, ROLE_FAINT, is_root ? "" : " > ");
        pen_text(page, is_root ? ROLE_STRONG : ROLE_TEXT, text);
    }
    pen_newline(page);
}

static void draw_page(struct pen *page, const void *context)
{
    const struct view *view = context;
    const struct census *census = heap_census(view);
    if (census->no_holders) {
        pen_text(page, ROLE_WARNING, "None found: ");
        pen_paragraph(page, ROLE_TEXT, census->no_holders, INT_MAX);
    }
    array_each (holder, &census->holders)
        draw_path(page, holder, view->ui->in_full);
    array_each (note, &census->notes) {
        pen_text(page, ROLE_WARNING, "Note: ");
        pen_paragraph(page, ROLE_TEXT, *note, INT_MAX);
    }
}

static void draw(struct view *view, struct pen *pen)
{
    const struct holders *self = (struct holders *)view;
    const struct census *census = heap_census(view);
    AUTO_FREE char *name = class_source_name(self->class);
    pen_rule(pen, "Holders of %s", name);
    bool answered = census && census->held == self->class;
    if (!answered || !census->no_holders || heap_is_awaited(view))
        heap_draw_progress(view, pen);
    if (answered)
        scroll_draw(&view->scroll, pen, draw_page, view);
    else if (view->ui->playback.active)
        view_draw_nothing(pen, "The recording does not have them. --holders records them.");
    else if (view_has_ended(view) || !view_interval(view))
        view_draw_nothing(pen, "There is no process left to read.");
}

static bool obey(struct view *view, struct command command)
{
    if (command.action != ACTION_RESET)
        return scroll_move(&view->scroll, command.action);
    heap_order(view, ((struct holders *)view)->class, false);
    return true;
}

static void deinit(struct view *view)
{
    heap_cancel(view);
    shared_release(((struct holders *)view)->class);
}

static const struct hint hints[] = {
    {ACTION_RESET, "search again", 3, 0},
    {ACTION_WRAP, "packages", 4, 0},
    {ACTION_SAVE, "save", 2, 0},
    {0},
};

static const struct view_type holders_view = {
    .size = sizeof(struct holders),
    .hints = hints,
    .draw = draw,
    .obey = obey,
    .want = heap_want,
    .deinit = deinit,
};

void holders_open(const struct view *parent, const char *class)
{
    struct holders *self = view_open(parent->ui, &holders_view, view_interval(parent));
    self->class = shared_retain(class);
    heap_order(&self->view, class, false);
}
