/* Captures. Each is written under a temporary name, and gets its own only once it is whole. */
#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

#define NAMES_TRIED 1000

struct draft {
    enum report_format format;
    const char *extension;
    char path[64]; /* where the file is now; empty if there is none */
};

static bool fill(FILE *stream, enum report_format format, const struct round *round,
                 const struct report_settings *settings, struct error *error)
{
    struct report *report = report_create(format, stream, "the current directory");
    bool written = report_write(report, round, settings, error);
    struct error repeated;
    return report_finish(report, written ? error : &repeated) && written;
}

static bool draft_write(struct draft *draft, const struct round *round,
                        const struct report_settings *settings, struct error *error)
{
    char path[] = ".htt-XXXXXX";
    int fd = mkostemp(path, O_CLOEXEC); /* a new file, of mode 0600 */
    if (fd < 0) {
        error_from_errno(error, "cannot create a file in the current directory");
        return error_suggest(error, "start htt in a directory that you can write to");
    }
    text_store(draft->path, sizeof draft->path, path);
    FILE *stream = alloc_checked(fdopen(fd, "w"));
    bool written = fill(stream, draft->format, round, settings, error);
    bool kept = fsync(fd) == 0 || errno == EINVAL;
    kept = fclose(stream) == 0 && kept;
    return written && (kept || error_from_errno(error, "cannot write to the current directory"));
}

/* Fails with EEXIST if anything at all has the name, even a link that leads nowhere. */
static bool draft_rename(struct draft *draft, const char *stem)
{
    AUTO_FREE char *name = text_format("%s.%s", stem, draft->extension);
    if (renameat2(AT_FDCWD, draft->path, AT_FDCWD, name, RENAME_NOREPLACE) != 0) {
        /* NFS lacks that flag, but has links. */
        if (errno != EINVAL || link(draft->path, name) != 0)
            return false;
        unlink(draft->path);
    }
    return text_store(draft->path, sizeof draft->path, name);
}

/* Gives all drafts the first stem that is free for each of them. */
static bool name_drafts(struct draft *drafts, size_t count, const struct interval *interval,
                        struct error *error)
{
    time_t seconds = interval->time_ms / 1000;
    struct tm parts;
    char date[32] = "undated";
    if (gmtime_r(&seconds, &parts))
        strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", &parts);

    for (int number = 1; number <= NAMES_TRIED; number++) {
        AUTO_FREE char *stem = number == 1
                                   ? text_format("htt-%d-%s", interval->pid, date)
                                   : text_format("htt-%d-%s-%d", interval->pid, date, number);
        size_t named = 0;
        while (named < count && draft_rename(&drafts[named], stem))
            named++;
        if (named == count)
            return true;
        if (errno != EEXIST)
            return error_from_errno(error, "cannot save %s.%s", stem, drafts[named].extension);
    }
    error_set(error, ERROR_FAILED, "all names for this capture are taken");
    return error_suggest(error, "move the files htt-%d-%s* away", interval->pid, date);
}

/* The process that a capture is named after: that of the first chosen thread, or the first. */
static const struct interval *subject_of(const struct round *round, const thread_list *chosen)
{
    if (chosen && chosen->count > 0)
        array_each (interval, &round->intervals)
            if (interval_find(*interval, chosen->items[0]->tid) == chosen->items[0])
                return *interval;
    return round->intervals.items[0];
}

char *report_save(const struct round *round, const struct report_settings *settings, bool with_json,
                  struct error *error)
{
    if (round->intervals.count == 0) {
        error_set(error, ERROR_GONE, "there is nothing to save yet");
        return NULL;
    }
    struct draft drafts[] = {{FORMAT_TEXT, "txt", ""}, {FORMAT_JSON, "json", ""}};
    size_t count = with_json ? 2 : 1;
    size_t written = 0;
    while (written < count && draft_write(&drafts[written], round, settings, error))
        written++;
    if (written == count && name_drafts(drafts, count, subject_of(round, settings->chosen), error))
        return text_format("%s%s", drafts[0].path, with_json ? " and .json" : "");

    for (size_t i = 0; i < count; i++)
        if (*drafts[i].path)
            unlink(drafts[i].path);
    return NULL;
}
