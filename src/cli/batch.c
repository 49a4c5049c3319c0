#include "cli/batch.h"

#include "base/map.h"
#include "base/text.h"
#include "cli/interruption.h"
#include "report/report.h"

#define REMARKS_REMEMBERED 1000

struct batch {
    const struct options *options;
    struct output *output;
    struct report *report;
    struct report_settings settings;
    struct map remarks; /* the labels of what stderr has been told */
    int64_t written;
    bool over, write_failed;
    enum exit_status status;
};

static void forget_remark(void *label)
{
    shared_release(label);
}

/* Says a thing once, however many rounds repeat it. Takes over the label. */
static void remark(struct batch *batch, const char *label)
{
    if (map_get(&batch->remarks, (uintptr_t)label)) {
        shared_release(label);
        return;
    }
    if (batch->remarks.count >= REMARKS_REMEMBERED)
        map_clear(&batch->remarks, forget_remark);
    map_put(&batch->remarks, (uintptr_t)label, (void *)(uintptr_t)label);
    message("%s", label);
}

static void remark_on_notes(struct batch *batch, const struct round *round)
{
    array_each (each, &round->intervals) {
        const struct interval *interval = *each;
        AUTO_FREE char *whose = round->intervals.count > 1 && interval->host
                                    ? text_format("%s, process %d: ", interval->host, interval->pid)
                                    : text_copy("");
        note_list notes = report_notes(interval, &batch->settings);
        array_each (note, &notes)
            remark(batch, label_format("%s%s", whose, *note));
        note_list_free(&notes);
    }
}

static void fail_to_write(struct batch *batch, const struct error *error)
{
    /* A reader that has had enough, such as head, needs no telling. */
    if (!batch->write_failed && error->kind != ERROR_GONE)
        message_error(error);
    batch->over = batch->write_failed = true;
    batch->status = STATUS_FAILED;
}

static void write_round(struct batch *batch, const struct round *round)
{
    const struct options *options = batch->options;
    if (options->replay && !options_typed(options, "type") && round->intervals.count > 0)
        batch->settings.type = round->intervals.items[0]->type;

    struct error error;
    if (!output_begin(batch->output, &error) ||
        !report_write(batch->report, round, &batch->settings, &error))
        fail_to_write(batch, &error);
    if (!report_format_holds_notes((enum report_format)options->format))
        remark_on_notes(batch, round);
    array_each (absence, &round->absences) {
        remark(batch, label_format("%s: %s", absence->host ? absence->host : "-",
                                   absence->why ? absence->why : "no report"));
        batch->status = STATUS_FAILED;
    }
    if (++batch->written == options->count)
        batch->over = true;
}

static void end_with(struct batch *batch, const struct error *error)
{
    batch->over = true;
    if (error->kind == ERROR_NONE)
        return;
    /* With no count to reach, the end of the process is the end of the job. */
    bool done = error->kind == ERROR_GONE && batch->options->count == 0 && batch->written > 0;
    if (done && batch->options->command)
        return;
    enum exit_status status = message_error(error);
    if (!done)
        batch->status = status;
}

static void take_event(struct batch *batch, const struct event *event)
{
    if (event->kind == EVENT_ROUND)
        write_round(batch, event->round);
    else if (event->kind == EVENT_TROUBLE)
        batch->status = message_error(&event->error);
    else if (event->kind == EVENT_END)
        end_with(batch, &event->error);
}

static void take_events(struct batch *batch, struct source *source)
{
    while (!batch->over && !interruption_came()) {
        struct event event;
        if (source_take(source, &event)) {
            take_event(batch, &event);
            event_deinit(&event);
        } else {
            struct pollfd fds[] = {{source_fd(source), POLLIN, 0}, {interruption_fd(), POLLIN, 0}};
            clock_poll_until(fds, COUNT_OF(fds), NEVER);
        }
    }
}

enum exit_status batch_run(struct source *source, const struct request *request,
                           const struct options *options, struct output *output)
{
    struct batch batch = {
        .options = options,
        .output = output,
        .report = report_create((enum report_format)options->format, output->stream, output->name),
        .settings = {.type = request->type, .top = request->top, .show_idle = request->show_idle},
    };
    interruption_catch(fileno(output->stream));
    source_request(source, request);
    take_events(&batch, source);

    if (!batch.over && batch.written == 0 && options->count > 0) {
        message("interrupted before the first report");
        batch.status = STATUS_FAILED;
    }
    struct error error;
    if (batch.status == STATUS_DONE && !output_begin(output, &error))
        fail_to_write(&batch, &error);
    if (!report_finish(batch.report, &error))
        fail_to_write(&batch, &error);
    if (!output_close(output, &error))
        fail_to_write(&batch, &error);
    map_clear(&batch.remarks, forget_remark);
    interruption_settle(batch.status);
    return batch.status;
}
