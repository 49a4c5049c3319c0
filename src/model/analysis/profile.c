#include "model/analysis/profile.h"

#include "model/analysis/distinct.h"

static void spread(struct profile *profile, const struct thread *thread, double weight)
{
    struct distinct_stacks distinct;
    distinct_stacks_init(&distinct, thread->snapshots.items, thread->snapshots.count);
    array_each (each, &distinct.stacks) {
        double part = weight * (double)each->count / (double)thread->snapshots.count;
        array_push(&profile->samples, (struct sample){thread, each->stack, part});
    }
    distinct_stacks_deinit(&distinct);
    profile->total += weight;
}

void profile_add_thread(struct profile *profile, const struct thread *thread, enum hot_type type)
{
    double figure = thread_figure(thread, type);
    if (!isfinite(figure) || figure <= 0)
        return;
    if (thread->sampled && thread->snapshots.count > 0) {
        spread(profile, thread, figure);
    } else {
        profile->total += figure;
        profile->unsampled += figure;
    }
}

void profile_add_interval(struct profile *profile, const struct interval *interval, bool show_idle)
{
    array_each (thread, &interval->threads)
        if (show_idle || !(*thread)->idle)
            profile_add_thread(profile, *thread, interval->type);
}

void profile_add_snapshots(struct profile *profile, const struct thread *thread)
{
    spread(profile, thread, (double)thread->snapshots.count);
}

void profile_deinit(struct profile *profile)
{
    array_free(&profile->samples);
    *profile = (struct profile){0};
}
