#include "sampler/stacks/backlog.h"

#include <string.h>

#define BACKLOG_MAX 128 /* of 64 KiB at most */

static void *copy_of(const void *bytes, size_t size)
{
    return size ? memcpy(alloc_resize(NULL, size, 1), bytes, size) : NULL;
}

void backlog_add(sample_backlog *backlog, pid_t tid, const struct perf_sample *sample)
{
    if (backlog->count == BACKLOG_MAX)
        return;
    struct kept_sample kept = {
        .tid = tid,
        .sample = *sample,
        .stack = copy_of(sample->capture.bytes, sample->capture.size),
        .chain = copy_of(sample->capture.chain,
                         sample->capture.chain_depth * sizeof *sample->capture.chain),
        .kernel_frames =
            copy_of(sample->kernel_frames, sample->kernel_depth * sizeof *sample->kernel_frames),
    };
    kept.sample.capture.bytes = kept.stack;
    kept.sample.capture.chain = kept.chain;
    kept.sample.kernel_frames = kept.kernel_frames;
    array_push(backlog, kept);
}

void backlog_drop(sample_backlog *backlog, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(backlog->items[i].stack);
        free(backlog->items[i].chain);
        free(backlog->items[i].kernel_frames);
    }
    backlog->count -= count;
    if (backlog->count)
        memmove(backlog->items, backlog->items + count, backlog->count * sizeof *backlog->items);
    else
        array_free(backlog);
}
