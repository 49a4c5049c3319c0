#include "source/live/surroundings.h"

#include <sched.h>

#include "base/clock.h"

#define CPUS_MAX 8192
#define SEARCH_EVERY (10 * SECOND) /* a process can be moved, and a limit set, at any time */

void surroundings_deinit(struct surroundings *surroundings)
{
    free(surroundings->limit_folder);
}

static double count_cpus(const struct process *process)
{
    cpu_set_t allowed[CPUS_MAX / CPU_SETSIZE];
    return sched_getaffinity(process->live.tid, sizeof allowed, allowed) == 0
               ? (double)CPU_COUNT_S(sizeof allowed, allowed)
               : (double)NAN;
}

static void read_limit(struct surroundings *surroundings, struct system_figures *system)
{
    struct cgroup_limit last = surroundings->last;
    const struct cgroup_limit *now = &surroundings->last;
    if (!surroundings->limit_folder ||
        !cgroup_read_limit(surroundings->limit_folder, &surroundings->last))
        return;
    double periods = (double)(now->periods - last.periods);
    double throttled = (double)(now->throttled_periods - last.throttled_periods);
    system->quota = figure_rounded(now->quota);
    system->throttled = periods > 0 ? figure_rounded(CLAMP(100 * throttled / periods, 0, 100)) : 0;
}

void surroundings_read(struct surroundings *surroundings, const struct process *process,
                       struct system_figures *system)
{
    system->cpus = count_cpus(process);
    read_limit(surroundings, system);
    if (clock_now() < surroundings->search_again_at)
        return;
    surroundings->search_again_at = clock_now() + SEARCH_EVERY;
    free(surroundings->limit_folder);
    surroundings->limit_folder = cgroup_find_limit(process);
    struct system_figures baseline;
    read_limit(surroundings, &baseline);
}
