#include "ui/screen/view.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "ui/screen/state.h"

/* Callers can be followed without end, so at this depth a new view replaces the top one. */
#define VIEWS_MAX 64

/* The window that a view is saved from. doc/screen.md states it. */
#define SAVED_WIDTH 160
#define SAVED_HEIGHT 2000

void *view_open(struct ui *ui, const struct view_type *type, const struct interval *process)
{
    struct view *view = alloc_zeroed(1, type->size);
    view->type = type;
    view->ui = ui;
    if (process) {
        view->host = shared_retain(process->host);
        view->pid = process->pid;
    }
    if (ui->views.count == VIEWS_MAX)
        view_close(ui);
    array_push(&ui->views, view);
    return view;
}

void view_close(struct ui *ui)
{
    struct view *view = ui->views.items[--ui->views.count];
    if (view->type->deinit)
        view->type->deinit(view);
    if (view->visits)
        visit_end(view);
    cursor_deinit(&view->cursor);
    shared_release(view->host);
    free(view);
    ui->version++; /* it may have changed what it shared with the one below */
}

struct view *view_current(struct ui *ui)
{
    struct view *view = *array_last(&ui->views);
    if (view->version != ui->version && view->type->update)
        view->type->update(view);
    view->version = ui->version;
    return view;
}

struct intervals view_intervals(const struct view *view)
{
    const struct round *round = ui_round(view->ui);
    if (round && !view->pid)
        return (struct intervals){round->intervals.items, round->intervals.count};
    if (round)
        array_each (interval, &round->intervals)
            if ((*interval)->pid == view->pid && (*interval)->host == view->host)
                return (struct intervals){interval, 1};
    return (struct intervals){NULL, 0};
}

const struct interval *view_interval(const struct view *view)
{
    struct intervals intervals = view_intervals(view);
    return intervals.count == 1 ? intervals.items[0] : NULL;
}

const struct interval *view_subject(const struct view *view)
{
    return view->pid ? view_interval(view) : NULL;
}

bool view_has_ended(const struct view *view)
{
    const struct interval *interval = view_interval(view);
    return view->ui->ended || (interval && interval->exited);
}

struct row view_row(const struct view *view, const struct interval *interval,
                    const struct thread *thread)
{
    return (struct row){.timeline = &view->ui->timeline,
                        .interval = interval,
                        .concerns = &ui_diagnosis(view->ui, interval)->concerns,
                        .thread = thread};
}

/* In place. Also takes them off the start. */
static void squeeze_blank_lines(char *text)
{
    char *end = text;
    for (const char *next = text; *next; next++)
        if (*next != '\n' || (end > text && (end[-1] != '\n' || end[-2] != '\n')))
            *end++ = *next;
    *end = '\0';
}

char *view_as_text(struct view *view)
{
    struct cursor cursor = view->cursor;
    struct scroll scroll = view->scroll;
    struct canvas canvas = {0};
    canvas_reset(&canvas, SAVED_WIDTH, SAVED_HEIGHT);
    struct pen pen = canvas_pen(&canvas);
    view->type->draw(view, &pen);
    view->cursor = cursor;
    view->scroll = scroll;

    char *text = canvas_text(&canvas);
    canvas_deinit(&canvas);
    squeeze_blank_lines(text);
    return text;
}

void view_draw_nothing(struct pen *pen, const char *format, ...)
{
    char text[LABEL_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen->y += pen_lines(pen) > 2;
    pen->x = 2;
    pen_paragraph(pen, ROLE_TEXT, text, INT_MAX);
}
