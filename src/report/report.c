#include "report/report.h"

#include <errno.h>

#include "report/es.h"
#include "report/folded.h"
#include "report/json/write.h"
#include "report/text.h"

static const struct format {
    const char *name;
    /* NULL for `folded`, which merges rounds instead of writing each. */
    void (*write_round)(FILE *, const struct round *, const struct report_settings *);
    bool holds_notes;
} formats[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", text_write_round, true},
    [FORMAT_ES] = {"es", es_write_round, false},
    [FORMAT_JSON] = {"json", json_write_round, true},
    [FORMAT_FOLDED] = {"folded", NULL, false},
};

struct report {
    const struct format *format;
    FILE *stream;
    const char *destination;
    struct folded folded;
};

const char *report_format_name(enum report_format format)
{
    return formats[format].name;
}

bool report_format_holds_notes(enum report_format format)
{
    return formats[format].holds_notes;
}

struct report *report_create(enum report_format format, FILE *stream, const char *destination)
{
    struct report *report = NEW(struct report);
    report->format = &formats[format];
    report->stream = stream;
    report->destination = destination;
    return report;
}

static bool flush(const struct report *report, struct error *error)
{
    if (fflush(report->stream) == 0 && !ferror(report->stream))
        return true;
    if (errno == EPIPE)
        return error_set(error, ERROR_GONE, "nothing reads %s any more", report->destination);
    bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    error_from_errno(error, "cannot write to %s", report->destination);
    return no_room ? error_suggest(error, "free some space, or write elsewhere") : false;
}

bool report_write(struct report *report, const struct round *round,
                  const struct report_settings *settings, struct error *error)
{
    if (report->format->write_round)
        report->format->write_round(report->stream, round, settings);
    else
        folded_add_round(&report->folded, report->stream, round, settings);
    return flush(report, error);
}

bool report_finish(struct report *report, struct error *error)
{
    folded_flush(&report->folded, report->stream);
    bool written = flush(report, error);
    free(report);
    return written;
}
