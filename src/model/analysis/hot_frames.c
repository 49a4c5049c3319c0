#include "model/analysis/hot_frames.h"

#include <string.h>

#include "base/map.h"
#include "model/analysis/doing.h"

/* A function's figures so far. It remembers what it counted last, so as to count nothing twice. */
struct tally {
    struct hot_frame figures;
    const struct sample *sample;
    const struct thread *thread, *self_thread;
};

static double share_of(const struct profile *profile, const struct sample *sample)
{
    return 100 * sample->weight / profile->total;
}

static void count(struct map *tallies, const struct frame *frame, const struct sample *sample,
                  double share, bool innermost)
{
    struct tally *tally = map_get(tallies, (uintptr_t)frame->name);
    if (!tally) {
        tally = NEW(struct tally);
        tally->figures.frame = frame;
        map_put(tallies, (uintptr_t)frame->name, tally);
    }
    if (innermost) {
        tally->figures.self += share;
        tally->figures.self_threads += tally->self_thread != sample->thread;
        tally->self_thread = sample->thread;
    }
    if (tally->sample != sample)
        tally->figures.total += share;
    tally->figures.threads += tally->thread != sample->thread;
    tally->sample = sample;
    tally->thread = sample->thread;
}

static int by_total(const void *left, const void *right)
{
    const struct hot_frame *a = left;
    const struct hot_frame *b = right;
    int order = COMPARE(b->total, a->total);
    return order ? order : strcmp(a->frame->name, b->frame->name);
}

static int by_self(const void *a, const void *b)
{
    int order = COMPARE(((const struct hot_frame *)b)->self, ((const struct hot_frame *)a)->self);
    return order ? order : by_total(a, b);
}

/* Empties the map. */
static hot_frame_list rank(struct map *tallies, int (*compare)(const void *, const void *))
{
    hot_frame_list frames = {0};
    map_each (entry, tallies)
        array_push(&frames, ((const struct tally *)entry->value)->figures);
    map_clear(tallies, free);
    array_sort(&frames, compare);
    return frames;
}

/* Counts the frames of a sample from `innermost` outwards. */
static void count_from(struct map *tallies, const struct profile *profile,
                       const struct sample *sample, size_t innermost)
{
    for (size_t i = innermost; i < sample->stack->depth; i++)
        count(tallies, sample->stack->frames[i], sample, share_of(profile, sample), i == innermost);
}

hot_frame_list hot_frames_of(const struct profile *profile)
{
    struct map tallies = {0};
    array_each (sample, &profile->samples)
        count_from(&tallies, profile, sample, 0);
    return rank(&tallies, by_self);
}

hot_frame_list hot_frames_that_wait(const struct profile *profile)
{
    struct map tallies = {0};
    array_each (sample, &profile->samples) {
        const struct frame *telling = stack_telling_frame(sample->stack);
        size_t index = 0;
        while (telling && sample->stack->frames[index] != telling)
            index++;
        count_from(&tallies, profile, sample, index);
    }
    return rank(&tallies, by_self);
}

hot_frame_list hot_frame_callers(const struct profile *profile, const char *name)
{
    struct map tallies = {0};
    array_each (sample, &profile->samples) {
        const struct frame *const *frames = sample->stack->frames;
        for (size_t i = 0; i + 1 < sample->stack->depth; i++)
            if (frames[i]->name == name)
                count(&tallies, frames[i + 1], sample, share_of(profile, sample), i == 0);
    }
    return rank(&tallies, by_total);
}

static bool passes_through(const struct stack *stack, const char *name)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->frames[i]->name == name)
            return true;
    return false;
}

static int largest_share_first(const void *left, const void *right)
{
    const struct thread_share *a = left;
    const struct thread_share *b = right;
    int order = COMPARE(b->share, a->share);
    return order ? order : COMPARE(a->thread->tid, b->thread->tid);
}

thread_share_list hot_frame_threads(const struct profile *profile, const char *name)
{
    thread_share_list threads = {0};
    array_each (sample, &profile->samples) {
        if (!passes_through(sample->stack, name))
            continue;
        if (threads.count == 0 || array_last(&threads)->thread != sample->thread)
            array_push(&threads, (struct thread_share){sample->thread, 0});
        array_last(&threads)->share += share_of(profile, sample);
    }
    array_sort(&threads, largest_share_first);
    return threads;
}
