#include "sampler/counters/cpu_limits.h"

#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>

#include "base/clock.h"
#include "base/file.h"

#define CPUS_MAX 8192
#define SEARCH_EVERY (10 * SECOND) /* a process can be moved, and a limit set, at any time */

void cpu_limits_deinit(struct cpu_limits *limits)
{
    free(limits->limit_folder);
}

static double count_cpus(const struct process *process)
{
    cpu_set_t allowed[CPUS_MAX / CPU_SETSIZE];
    return sched_getaffinity(process->live.tid, sizeof allowed, allowed) == 0
               ? (double)CPU_COUNT_S(sizeof allowed, allowed)
               : (double)NAN;
}

static void read_limit(struct cpu_limits *limits, struct system_figures *system)
{
    struct cgroup_limit last = limits->last;
    const struct cgroup_limit *now = &limits->last;
    if (!limits->limit_folder || !cgroup_read_limit(limits->limit_folder, &limits->last))
        return;
    double periods = (double)(now->periods - last.periods);
    double throttled = (double)(now->throttled_periods - last.throttled_periods);
    system->quota = figure_rounded(now->quota);
    system->throttled = periods > 0 ? figure_rounded(CLAMP(100 * throttled / periods, 0, 100)) : 0;
}

void cpu_limits_read(struct cpu_limits *limits, const struct process *process,
                     struct system_figures *system)
{
    system->cpus = count_cpus(process);
    read_limit(limits, system);
    if (clock_now() < limits->search_again_at)
        return;
    limits->search_again_at = clock_now() + SEARCH_EVERY;
    free(limits->limit_folder);
    limits->limit_folder = cgroup_find_limit(process);
    struct system_figures baseline;
    read_limit(limits, &baseline);
}

static cpu_set_t tickless[CPUS_MAX / CPU_SETSIZE];

/* "2-5,8", or nothing, or "(null)". */
static void read_tickless(void)
{
    struct error ignored;
    AUTO_FREE char *list =
        file_read(AT_FDCWD, "/sys/devices/system/cpu/nohz_full", CPUS_MAX, NULL, &ignored);
    for (char *at = list; at && isdigit((unsigned char)*at); at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPUS_MAX; cpu++)
            CPU_SET_S(cpu, sizeof tickless, tickless);
    }
}

bool cpu_is_tickless(int processor)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_tickless);
    return CPU_ISSET_S((size_t)processor, sizeof tickless, tickless);
}
