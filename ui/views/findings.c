/* In full sentences: what is wrong, which hosts are absent, and what htt cannot see. */
#include <limits.h>

#include "model/analysis/findings.h"
#include "ui/data/fleet.h"
#include "ui/views/views.h"

struct findings {
    struct view view;
    ARRAY(finding_list) lists; /* one for each of the view's intervals */
};

static void forget(struct view *view)
{
    struct findings *self = (struct findings *)view;
    array_each (list, &self->lists)
        finding_list_free(list);
    array_free(&self->lists);
}

static void update(struct view *view)
{
    forget(view);
    struct intervals intervals = view_intervals(view);
    array_each (interval, &intervals)
        array_push(&((struct findings *)view)->lists, findings_of(*interval));
}

static void draw_point(struct pen *page, enum role role, const char *label, const char *text)
{
    pen_text(page, role, label);
    pen_paragraph(page, ROLE_TEXT, text ? text : "-", INT_MAX);
}

static void draw_page(struct pen *page, const void *context)
{
    const struct findings *self = context;
    const struct round *round = ui_round(self->view.ui);
    array_each (absence, &round->absences) {
        pen_rule(page, "%s%s", absence->host ? absence->host : "-",
                 absence->stale ? " is stale" : "");
        draw_point(page, ROLE_WARNING, "! ", absence->why);
    }
    struct intervals intervals = view_intervals(&self->view);
    for (size_t i = 0; i < intervals.count; i++) {
        AUTO_FREE char *caption = process_caption(round, intervals.items[i]);
        pen_rule(page, "Findings in %s", caption);
        array_each (finding, &self->lists.items[i])
            draw_point(page, ROLE_BLOCK, "! ", finding->sentence);
        if (!self->lists.items[i].count)
            draw_point(page, ROLE_TEXT, "  ", "None in this interval.");
        array_each (note, &intervals.items[i]->notes)
            draw_point(page, ROLE_WARNING, "Note: ", *note);
    }
}

static void draw(struct view *view, struct pen *pen)
{
    scroll_draw(&view->scroll, pen, draw_page, view);
}

static bool obey(struct view *view, struct command command)
{
    const struct findings *self = (struct findings *)view;
    if (command.action != ACTION_OPEN)
        return scroll_move(&view->scroll, command.action);
    for (size_t i = 0; i < self->lists.count; i++) {
        array_each (finding, &self->lists.items[i]) {
            if (finding->tid) {
                detail_open(view->ui, view_intervals(view).items[i], finding->tid);
                return true;
            }
        }
    }
    return false;
}

static const struct hint hints[] = {
    {ACTION_OPEN, "the first thread to look at", 3, 0},
    {ACTION_SAVE, "save", 2, 0},
    {0},
};

const struct view_type findings_view = {
    .size = sizeof(struct findings),
    .hints = hints,
    .placement = OVER_TOP,
    .entry = {ACTION_FINDINGS, "explain", 9, 0},
    .update = update,
    .draw = draw,
    .obey = obey,
    .deinit = forget,
};
