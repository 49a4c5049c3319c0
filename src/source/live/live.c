#include "source/live/live.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "sampler/sampler.h"
#include "source/live/jobs.h"
#include "source/live/selector.h"
#include "source/port.h"
#include "target/descriptors.h"
#include "target/process_names.h"

#define QUICK_START (120 * MILLISECOND)

/* An interval younger than this is too noisy to show, so a new request lets it go on. */
#define WORTH_REPORTING (250 * MILLISECOND)

#define PROGRESS_PERIOD (500 * MILLISECOND)

struct watched {
    struct sampler *watch; /* NULL once the process has exited */
    struct interval *last;
    pid_t pid;
    size_t first_fd, fd_count;
};

struct live {
    struct port *port;
    const struct idle_rules *rules;
    struct request request;
    struct machine *machine;
    struct jobs *jobs;
    char host[HOST_NAME_MAX + 1];
    ARRAY(struct watched) watched;
    struct pollfd *fds;
    int64_t began, own_cpu, own_cpu_at;
};

enum outcome {
    GOES_ON,
    NEW_TARGETS,
    ENDED, /* the port is closed, or the error says why */
};

static void stop_watching(struct watched *watched)
{
    sampler_close(watched->watch);
    watched->watch = NULL;
}

static bool any_alive(const struct live *live)
{
    array_each (watched, &live->watched)
        if (watched->watch)
            return true;
    return false;
}

static void follow_jobs(struct live *live)
{
    id_list pids = {0};
    array_each (watched, &live->watched)
        if (watched->watch)
            array_push(&pids, watched->pid);
    jobs_follow(live->jobs, &live->request, &pids);
    array_free(&pids);
}

static void close_watches(struct live *live)
{
    array_each (watched, &live->watched) {
        stop_watching(watched);
        shared_release(watched->last);
    }
    array_free(&live->watched);
    follow_jobs(live);
}

/* One of several that exits before it can be opened is routine. */
static bool open_watches(struct live *live, struct error *error)
{
    id_list pids = {0};
    bool sound = selector_resolve(live->request.targets, live->machine, &pids, error);
    for (size_t i = 0; sound && i < pids.count; i++) {
        struct sampler *watch = sampler_open(pids.items[i], &live->request, live->rules, error);
        if (watch)
            array_push(&live->watched, (struct watched){.watch = watch, .pid = pids.items[i]});
        sound = watch || error->kind == ERROR_GONE;
    }
    array_free(&pids);
    if (!sound || !live->watched.count)
        return false;
    *error = (struct error){0};
    live->fds =
        alloc_resize(live->fds, 2 + live->watched.count * SAMPLER_FDS_MAX, sizeof *live->fds);
    follow_jobs(live);
    return true;
}

static void read_system(struct live *live, struct system_figures *system, bool *crowded)
{
    struct machine_load load;
    machine_read_load(live->machine, &load);
    int64_t own_cpu = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    int64_t now = clock_now();
    system->cpu = figure_rounded(load.cpu);
    system->load = figure_rounded(load.load);
    system->memory = figure_rounded(load.memory);
    system->own_cpu = figure_rounded(100.0 * (double)(own_cpu - live->own_cpu) /
                                     (double)MAX(now - live->own_cpu_at, 1));
    *crowded = load.crowded;
    live->own_cpu = own_cpu;
    live->own_cpu_at = now;
}

static void finish_watch(struct live *live, struct watched *watched,
                         const struct system_figures *system, bool crowded)
{
    struct interval *interval = watched->watch ? sampler_finish(watched->watch, crowded) : NULL;
    if (interval) {
        interval->host = label_from(live->host);
        struct process_names names;
        if (process_names_read(watched->pid, &names))
            interval->title = *names.title ? label_from(names.title) : NULL;
        interval->command = label_from(names.command);
        interval->system.cpu = system->cpu;
        interval->system.load = system->load;
        interval->system.memory = system->memory;
        interval->system.own_cpu = system->own_cpu;
    } else {
        stop_watching(watched);
        if (!watched->last)
            return;
        interval = interval_copy(watched->last);
        interval->exited = true;
        interval->serial = live->request.serial;
    }
    shared_replace(&watched->last, interval);
}

static enum outcome report_exit(const struct live *live, struct error *error)
{
    if (live->watched.count == 1)
        error_set(error, ERROR_GONE, "process %d has exited", live->watched.items[0].pid);
    else
        error_set(error, ERROR_GONE, "all %zu processes have exited", live->watched.count);
    return ENDED;
}

/* False if the port is closed. */
static bool run_jobs_of_round(struct live *live)
{
    jobs_start_round(live->jobs);
    for (int64_t tell_at = clock_now() + PROGRESS_PERIOD; jobs_hold_round(live->jobs);) {
        struct pollfd fds[] = {{jobs_fd(live->jobs), POLLIN, 0}};
        clock_poll_until(fds, COUNT_OF(fds), MIN(tell_at, clock_now() + QUICK_START));
        jobs_work(live->jobs);
        if (port_is_closed(live->port))
            return false;
        AUTO_FREE char *text = clock_now() >= tell_at ? jobs_describe_progress(live->jobs) : NULL;
        if (text) {
            port_deliver(live->port, &(struct event){EVENT_PROGRESS, .progress = label_from(text)});
            tell_at = clock_now() + PROGRESS_PERIOD;
        }
    }
    return true;
}

static enum outcome deliver_round(struct live *live, struct error *error)
{
    struct system_figures system;
    bool crowded;
    read_system(live, &system, &crowded);
    array_each (watched, &live->watched)
        finish_watch(live, watched, &system, crowded);
    if (!any_alive(live))
        return report_exit(live, error);

    if (!run_jobs_of_round(live))
        return ENDED;

    struct round *round = round_create();
    array_each (watched, &live->watched) {
        if (watched->watch)
            jobs_report(live->jobs, watched->last);
        if (watched->last)
            array_push(&round->intervals, shared_retain(watched->last));
    }
    live->began = clock_now();
    return port_deliver(live->port, &(struct event){.kind = EVENT_ROUND, .round = round}) ? GOES_ON
                                                                                          : ENDED;
}

/* The first of a watch's descriptors tells of the process's exit; a ring hangs up on a thread's. */
static bool is_alerted(const struct pollfd *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i].revents & (i == 0 ? POLLIN : POLLHUP))
            return true;
    return false;
}

/* Sleeps until there is work, and does it. Returns whether the port has news. */
static bool work_once(struct live *live, int64_t end)
{
    size_t count = 0;
    int64_t due_at = end;
    live->fds[count++] = (struct pollfd){.fd = port_fd(live->port), .events = POLLIN};
    live->fds[count++] = (struct pollfd){.fd = jobs_fd(live->jobs), .events = POLLIN};
    array_each (watched, &live->watched) {
        watched->first_fd = count;
        watched->fd_count =
            watched->watch ? sampler_poll_fds(watched->watch, live->fds + count) : 0;
        count += watched->fd_count;
        due_at = MIN(due_at, watched->watch ? sampler_due_at(watched->watch) : NEVER);
    }
    clock_poll_until(live->fds, count, due_at);
    array_each (watched, &live->watched) {
        bool alerted = is_alerted(live->fds + watched->first_fd, watched->fd_count);
        if (watched->watch && (alerted || clock_now() < end) &&
            !sampler_work(watched->watch, alerted))
            stop_watching(watched);
    }
    return live->fds[0].revents != 0;
}

/* Returns when the interval will end. */
static int64_t begin_interval(struct live *live, int64_t length)
{
    array_each (watched, &live->watched)
        if (watched->watch)
            sampler_begin(watched->watch, length);
    return clock_now() + length;
}

static enum outcome follow_request(struct live *live, int64_t *end, struct error *error)
{
    struct request next;
    enum port_news news = port_check(live->port, &next);
    if (news != PORT_REQUEST)
        return news == PORT_QUIET ? GOES_ON : ENDED;
    bool same_targets = strcmp(next.targets, live->request.targets) == 0;
    bool same_sampling = request_same_sampling(&next, &live->request);
    if (same_targets && !same_sampling && clock_now() - live->began >= WORTH_REPORTING &&
        deliver_round(live, error) == ENDED)
        return ENDED;

    live->request = next;
    follow_jobs(live);
    array_each (watched, &live->watched)
        if (watched->watch)
            sampler_follow_request(watched->watch, same_sampling);
    /* Whoever pressed a key should not wait out a long interval for the answer. */
    if (same_targets && !same_sampling)
        *end = begin_interval(live, next.quick_start ? MIN(next.interval, SECOND) : next.interval);
    return same_targets ? GOES_ON : NEW_TARGETS;
}

static enum outcome watch_targets(struct live *live, struct error *error)
{
    if (!open_watches(live, error))
        return ENDED;
    const struct request *request = &live->request;
    struct system_figures baseline;
    bool crowded;
    read_system(live, &baseline, &crowded);
    int64_t end = begin_interval(live, request->quick_start ? MIN(request->interval, QUICK_START)
                                                            : request->interval);
    live->began = clock_now();

    enum outcome outcome = GOES_ON;
    while (outcome == GOES_ON) {
        if (work_once(live, end))
            outcome = follow_request(live, &end, error);
        if (jobs_work(live->jobs))
            end = MIN(end, live->began + WORTH_REPORTING);
        if (outcome == GOES_ON && !any_alive(live))
            outcome = report_exit(live, error);
        if (outcome == GOES_ON && clock_now() >= end) {
            outcome = deliver_round(live, error);
            /* Keeps to the beat, unless that would leave too little time for the samples. */
            int64_t at_the_least = begin_interval(live, request->interval) - request->interval / 2;
            end = MAX(end + request->interval, at_the_least);
        }
    }
    return outcome;
}

/* CPU use takes two listings, so the first one only sets the baseline. */
static enum outcome list_processes(struct live *live, struct error *error)
{
    AUTO_RELEASE const struct process_list *baseline =
        selector_list(live->machine, live->host, error);
    for (int64_t due_at = clock_now() + QUICK_START; baseline;) {
        enum port_news news = port_wait(live->port, due_at, &live->request);
        if (news == PORT_CLOSED || *live->request.targets)
            return news == PORT_CLOSED ? ENDED : NEW_TARGETS;
        if (clock_now() < due_at)
            continue;
        due_at = clock_now() + live->request.interval;
        struct event event = {EVENT_PROCESSES,
                              .processes = selector_list(live->machine, live->host, error)};
        if (!event.processes || !port_deliver(live->port, &event))
            break;
    }
    return ENDED;
}

static void run(struct port *port, void *context, struct error *error)
{
    struct live *live = context;
    live->port = port;
    live->machine = machine_create();
    live->jobs = jobs_create();
    gethostname(live->host, sizeof live->host - 1);
    descriptors_plan();

    enum outcome outcome = port_wait(port, NEVER, &live->request) == PORT_CLOSED ? ENDED : GOES_ON;
    while (outcome != ENDED) {
        outcome = *live->request.targets ? watch_targets(live, error) : list_processes(live, error);
        close_watches(live);
    }
    jobs_destroy(live->jobs);
    machine_destroy(live->machine);
    free(live->fds);
    free(live);
}

struct source *live_source_start(const struct idle_rules *rules)
{
    struct live *live = NEW(struct live);
    live->rules = rules;
    return source_start(run, live);
}
