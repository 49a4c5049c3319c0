#include "ui/views/heap_order.h"

#include <math.h>

#include "base/text.h"
#include "ui/draw/chart.h"

#define BAR_WIDTH 20

static struct job_order *order_of(const struct view *view)
{
    return &view->ui->request.jobs[JOB_HEAP];
}

/* NULL until the source has taken up the latest order. */
static const struct job *answer_to(const struct view *view)
{
    const struct interval *interval = view_interval(view);
    const struct job *job = interval ? &interval->jobs[JOB_HEAP] : NULL;
    return job && job->ticket == order_of(view)->ticket ? job : NULL;
}

const struct census *heap_census(const struct view *view)
{
    const struct interval *interval = view_interval(view);
    return interval ? interval->jobs[JOB_HEAP].result : NULL;
}

void heap_order(const struct view *view, const char *held, bool quick)
{
    struct ui *ui = view->ui;
    const struct interval *interval = view_interval(view);
    if (!interval || ui->playback.active || view_has_ended(view))
        return;
    struct job_order *order = order_of(view);
    *order = (struct job_order){.ticket = order->ticket + 1, .pid = interval->pid, .quick = quick};
    text_store(order->argument, sizeof order->argument, held ? held : "");
    timeline_release(&ui->timeline);
}

bool heap_is_awaited(const struct view *view)
{
    const struct job_order *order = order_of(view);
    const struct job *job = answer_to(view);
    const struct interval *interval = view_interval(view);
    /* A restarted service takes the place of the process that the order was for. */
    bool stands = interval && interval->pid == order->pid && !view_has_ended(view);
    return stands && order->ticket && !order->stop && (!job || job->state == JOB_RUNNING);
}

bool heap_cancel(const struct view *view)
{
    bool awaited = heap_is_awaited(view);
    struct job_order *order = order_of(view);
    if (order->ticket && !order->stop)
        *order = (struct job_order){.ticket = order->ticket + 1, .pid = order->pid, .stop = true};
    return awaited;
}

const char *heap_failure(const struct view *view)
{
    const struct job *job = answer_to(view);
    return job && job->state == JOB_FAILED ? job->text : NULL;
}

void heap_want(const struct view *view, struct request *request)
{
    request->jobs[JOB_HEAP] = *order_of(view);
}

void heap_draw_progress(const struct view *view, struct pen *pen)
{
    if (heap_failure(view))
        pen_paragraph(pen, ROLE_WARNING, heap_failure(view), 3);
    if (!heap_is_awaited(view))
        return;
    const struct job *job = answer_to(view);
    double percent = job ? job->percent : (double)NAN;
    pen_text(pen, ROLE_FAINT, "[");
    struct pen bar = pen_take_cells(pen, BAR_WIDTH);
    chart_bar(&bar, ROLE_MEM, percent);
    pen_text(pen, ROLE_FAINT, "] ");
    if (!isnan(percent))
        pen_format(pen, ROLE_STRONG, "%.0f%% ", percent);
    pen_text(pen, ROLE_TEXT, job && job->text ? job->text : "starting");
    pen_format(pen, ROLE_FAINT, "; %s cancels", keymap_key(ACTION_BACK));
    pen_newline(pen);
}
