#include "ui/bars/footer.h"

#include "ui/draw/strip.h"
#include "ui/views/views.h"

#define HEIGHT_FOR_BAR 6
#define HEIGHT_FOR_TIMELINE 9
#define WIDTH_FOR_VIEW_NAMES 96
#define MESSAGE_LINES_MAX 3

static void add_hint(struct strip *strip, const struct hint *hint)
{
    strip_phrase(strip, hint->rank);
    for (unsigned i = 0; i <= hint->more; i++) {
        enum action action = (enum action)(hint->action + i);
        strip_add(strip, ROLE_KEY, "%s%s", i ? "/" : "", keymap_key(action));
        strip_link(strip, action);
    }
    strip_add(strip, ROLE_TEXT, " %s", hint->label);
    strip_link(strip, hint->action);
}

static void add_time_hints(struct strip *strip, const struct ui *ui)
{
    const char *pause = !ui_is_paused(ui) ? "pause" : ui->playback.active ? "play" : "go on";
    add_hint(strip, &(struct hint){ACTION_PAUSE, pause, playback_is_shown(ui) ? 2 : 8, 0});
    if (playback_is_shown(ui))
        add_hint(strip, &(struct hint){ACTION_LEFT, "step", 3, 1});
    if (ui->playback.active) {
        add_hint(strip, &(struct hint){ACTION_MUCH_EARLIER, "jump", 4, 1});
        add_hint(strip, &(struct hint){ACTION_NEXT_PEAK, "peak", 2, 1});
    }
}

/* To the view's own process, if it has one: a JVM's database has no heap to show. */
static bool applies_to(const struct view_type *type, const struct view *view)
{
    const struct interval *own = view->visits ? view_interval(view) : NULL;
    const struct round alone = {.intervals = {.items = &own, .count = 1}};
    return ui_round(view->ui) && type->applies(own ? &alone : ui_round(view->ui));
}

/* In a narrow window the views that every process has share one label. */
static void add_view_hints(struct strip *strip, const struct view *view, int width)
{
    bool narrow = width < WIDTH_FOR_VIEW_NAMES;
    if (narrow)
        add_hint(strip, &(struct hint){ACTION_POOLS, "more", 4, 2});
    for (const struct binding *binding = keymap; binding < keymap + keymap_count; binding++) {
        const struct view_type *type = binding->view;
        if (type && type->entry.label && !(view->visits && type->placement == OVER_START) &&
            (type->applies ? applies_to(type, view) : !narrow))
            add_hint(strip, &type->entry);
    }
}

static void draw_bar(const struct view *view, struct pen *pen)
{
    const struct ui *ui = view->ui;
    struct strip strip = {0};
    if (ui->typing) {
        add_hint(&strip, &(struct hint){ACTION_OPEN, "keep the filter", 1, 0});
        add_hint(&strip, &(struct hint){ACTION_BACK, "clear it", 1, 0});
        strip_draw(&strip, pen);
        return;
    }
    const struct view_type *type = view->type;
    for (const struct hint *hint = type->hints_now ? type->hints_now(view) : type->hints;
         hint->action; hint++)
        add_hint(&strip, hint);
    if (type == &threads_view)
        add_view_hints(&strip, view, pen->width);
    if (!ui->processes)
        add_time_hints(&strip, ui);
    if (ui->picked && !ui->processes && !ui->ended && ui->views.count == 1)
        add_hint(&strip, &(struct hint){ACTION_BACK, "back", 2, 0});
    add_hint(&strip, &(struct hint){ACTION_HELP, "help", 1, 0});
    add_hint(&strip, &(struct hint){ACTION_CLOSE, ui->views.count > 1 ? "back" : "quit", 1, 0});
    strip_draw(&strip, pen);
}

static void draw_filter(const struct view *view, struct pen *pen)
{
    pen_text(pen, ROLE_KEY, "Filter: ");
    pen_text(pen, ROLE_STRONG, text_tail(view->typed, pen_room(pen) - 1));
    if (view->ui->typing && pen_is_visible(pen)) {
        pen->canvas->typing = true;
        pen->canvas->cursor_x = MIN(pen->x, pen->width - 1);
        pen->canvas->cursor_y = pen->top;
    }
    if (!view->ui->typing && pen_room(pen) > 16)
        pen_right(pen, ROLE_FAINT, "%s clears it", keymap_key(ACTION_BACK));
}

static void draw_message(struct pen *pen, enum role role, const char *text)
{
    int lines = MIN(paragraph_lines(text, pen->width), MESSAGE_LINES_MAX);
    struct pen box = pen_cut_bottom(pen, MIN(lines, MAX(pen->height / 4, 1)));
    pen_paragraph(&box, role, text, box.height);
}

void footer_draw(const struct view *view, struct pen *pen)
{
    const struct ui *ui = view->ui;
    int height = pen->height;
    if (height >= HEIGHT_FOR_BAR) {
        struct pen line = pen_cut_bottom(pen, 1);
        draw_bar(view, &line);
    }
    if (ui->typing || *view->filter) {
        struct pen line = pen_cut_bottom(pen, 1);
        draw_filter(view, &line);
    }
    if (height >= HEIGHT_FOR_TIMELINE && playback_is_shown(ui)) {
        struct pen line = pen_cut_bottom(pen, 1);
        playback_draw(ui, &line);
    }
    if (ui->message)
        draw_message(pen, ui->message_role, ui->message);
    else if (ui->saving.stage)
        draw_message(pen, ROLE_MESSAGE,
                     ui->saving.stage == SAVE_SAMPLING ? "Taking stacks to save…" : "Writing…");
}
