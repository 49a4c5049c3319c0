/* One hot function: who calls it, and which threads are in it. */
#include "model/analysis/format.h"
#include "ui/data/fleet.h"
#include "ui/stacks/stacks.h"
#include "ui/views/profile.h"
#include "ui/views/views.h"

#define CALLERS_SHOWN 8

struct function {
    struct view view;
    const char *name;

    enum hot_type type;
    hot_frame_list callers;
    thread_share_list shares;
    row_list threads; /* in the order of `shares` */
};

static void forget(struct function *self)
{
    array_free(&self->callers);
    array_free(&self->shares);
    array_free(&self->threads);
}

static uint64_t line_key(const void *context, size_t index)
{
    const struct function *self = context;
    return index < self->callers.count ? (uintptr_t)self->callers.items[index].frame->name
                                       : row_key(&self->threads, index - self->callers.count);
}

static const struct interval *interval_with(const struct view *view, const struct thread *thread)
{
    struct intervals intervals = view_intervals(view);
    size_t index = 0;
    while (index + 1 < intervals.count &&
           interval_find(intervals.items[index], thread->tid) != thread)
        index++;
    return intervals.items[index];
}

static void update(struct view *view)
{
    struct function *self = (struct function *)view;
    forget(self);
    struct profile profile = {0};
    self->type = frames_profile(view, &profile);
    self->callers = hot_frame_callers(&profile, self->name);
    self->shares = hot_frame_threads(&profile, self->name);
    profile_deinit(&profile);
    if (!view->ui->in_full)
        self->callers.count = MIN(self->callers.count, CALLERS_SHOWN);
    array_each (share, &self->shares)
        array_push(&self->threads,
                   view_row(view, interval_with(view, share->thread), share->thread));
    cursor_update(&view->cursor, self->callers.count + self->threads.count, line_key, self);
}

static void draw_line(struct pen *line, const void *context, size_t index)
{
    const struct function *self = context;
    bool is_caller = index < self->callers.count;
    size_t at = is_caller ? index : index - self->callers.count;
    struct pen share = pen_take_cells(line, 6);
    draw_percent(&share, ROLE_STRONG,
                 is_caller ? self->callers.items[at].total : self->shares.items[at].share);
    pen_text(line, ROLE_FAINT, is_caller ? " called by " : " in thread ");
    if (is_caller) {
        const struct frame *frame = self->callers.items[at].frame;
        draw_frame_name(line, role_of_frame(frame), frame);
        return;
    }
    const struct row *row = &self->threads.items[at];
    if (!view_interval(&self->view)) {
        AUTO_FREE char *caption = process_caption(ui_round(self->view.ui), row->interval);
        pen_format(line, ROLE_TEXT, "%s: ", caption);
    }
    pen_format(line, ROLE_TEXT, "%d ", row->thread->tid);
    draw_thread_name(line, row->interval, row->thread);
}

static void draw(struct view *view, struct pen *pen)
{
    const struct function *self = (struct function *)view;
    double total = 0;
    array_each (share, &self->shares)
        total += share->share;
    pen_paragraph(pen, ROLE_TITLE, self->name, pen->height > 8 ? 3 : 1);
    pen_format(pen, ROLE_HEADING, "SHARE%% CALLERS AND THREADS: %s of %s, in %zu thread%s",
               format_percent(total).text, hot_type_names[self->type], self->threads.count,
               self->threads.count == 1 ? "" : "s");
    pen_paint(pen, ROLE_HEADING);
    pen_newline(pen);
    cursor_draw(&view->cursor, pen, draw_line, self);
    if (!self->threads.count)
        view_draw_nothing(pen, "No sample of this interval has it.");
}

static bool obey(struct view *view, struct command command)
{
    const struct function *self = (struct function *)view;
    if (cursor_move(&view->cursor, &command))
        return true;
    if (command.action != ACTION_OPEN || !view->cursor.keys.count)
        return false;
    size_t index = view->cursor.selected;
    if (index < self->callers.count) {
        function_open(view, self->callers.items[index].frame->name);
    } else {
        const struct row *row = &self->threads.items[index - self->callers.count];
        detail_open(view->ui, row->interval, row->thread->tid);
    }
    return true;
}

static const row_list *choose(const struct view *view)
{
    return &((const struct function *)view)->threads;
}

static void deinit(struct view *view)
{
    struct function *self = (struct function *)view;
    forget(self);
    shared_release(self->name);
}

static const struct hint hints[] = {
    {ACTION_OPEN, "follow", 2, 0},
    {ACTION_WRAP, "all callers", 4, 0},
    {ACTION_SAVE, "save", 3, 0},
    {0},
};

static const struct view_type function_view = {
    .size = sizeof(struct function),
    .hints = hints,
    .update = update,
    .draw = draw,
    .obey = obey,
    .want = frames_want,
    .choose = choose,
    .deinit = deinit,
};

void function_open(const struct view *parent, const char *name)
{
    struct function *self = view_open(parent->ui, &function_view, view_subject(parent));
    self->name = shared_retain(name);
}
