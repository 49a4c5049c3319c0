/* Threads that are ready to run and get no CPU. */
#include "model/analysis/findings/finders.h"
#include "model/analysis/format.h"

#define STARVED_THREAD 25.0
#define STARVED_PROCESS 100.0
#define THROTTLED_PERIODS 10.0

static void say_why_starved(struct inquiry *inquiry, const struct system_figures *system)
{
    if (system->throttled >= THROTTLED_PERIODS) {
        say(inquiry, " Its cgroup was throttled in %.0f%% of its periods", system->throttled);
        if (!isnan(system->quota))
            say(inquiry, ", at a limit of %g CPUs", system->quota / 100);
        say(inquiry, ".");
    } else if (!isnan(system->cpus) && !isnan(system->cpu)) {
        say(inquiry, " The process may use %.0f CPU%s, and the machine was %.0f%% busy.",
            system->cpus, system->cpus == 1 ? "" : "s", system->cpu);
    }
}

void find_starvation(struct inquiry *inquiry)
{
    const struct interval *interval = inquiry->interval;
    const struct thread *worst = NULL;
    double sum = 0;
    array_each (thread, &interval->threads) {
        if (!((*thread)->queue > 0))
            continue;
        sum += (*thread)->queue;
        if (!worst || (*thread)->queue > worst->queue)
            worst = *thread;
    }
    if (!worst || (worst->queue < STARVED_THREAD && sum < STARVED_PROCESS) ||
        !finding_begin(inquiry, FINDING_STARVATION, worst->tid))
        return;
    say(inquiry, "CPU starvation: ");
    say_thread(inquiry, worst->tid);
    say(inquiry, " was ready to run but had no CPU for %s of the time",
        format_percent(worst->queue).text);
    if (sum - worst->queue >= 1)
        say(inquiry, " (%s for all threads together)", format_percent(sum).text);
    say(inquiry, ".");
    say_why_starved(inquiry, &interval->system);
}
