#include "source/live/live.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "source/live/jobs.h"
#include "source/live/neighbours.h"
#include "source/live/samplers.h"
#include "source/live/selector.h"
#include "source/port.h"
#include "target/descriptors.h"

#define QUICK_START (120 * MILLISECOND)

/* An interval younger than this is too noisy to show, so a new request lets it go on. */
#define WORTH_REPORTING (250 * MILLISECOND)

/* While no round can come, a reader is told why this often. A host's silence would be its loss. */
#define PROGRESS_PERIOD (500 * MILLISECOND)

/* A list says what a few processes are doing: the worst on show, if they do anything at all. */
#define LIST_SAMPLERS 6
#define LIST_LEAST_TROUBLE 2.0

struct live {
    struct port *port;
    struct error *error;
    char host[HOST_NAME_MAX + 1];
    struct request request;
    struct request sampling; /* what the samplers are asked: the same, unless it is for a list */

    struct selector selector;
    struct samplers samplers;
    struct neighbours neighbours;
    struct jobs *jobs;

    struct machine *machine;
    int64_t own_cpu, own_cpu_at;

    int64_t began, end; /* of the interval */
    int64_t held_until; /* NEVER unless the last round waits for its neighbours' figures */
    bool mourned;       /* a round has shown that all processes have exited */
};

enum outcome {
    GOES_ON,
    NEW_TARGETS,
    ENDED, /* the port is closed, or the error says why */
};

static bool is_of_machine(const struct live *live)
{
    return !*live->request.targets;
}

static enum outcome deliver(struct live *live, struct event event)
{
    return port_deliver(live->port, &event) ? GOES_ON : ENDED;
}

static enum outcome tell_progress(struct live *live, const char *text)
{
    return deliver(live, (struct event){EVENT_PROGRESS, .progress = label_from(text)});
}

/* Choosing processes */

static void follow_jobs(struct live *live)
{
    id_list pids = samplers_living(&live->samplers);
    jobs_follow(live->jobs, &live->sampling, &pids);
    array_free(&pids);
}

static void adopt_request(struct live *live, const struct request *request)
{
    struct tid_set hottest = live->sampling.rows;
    live->request = live->sampling = *request;
    if (request_is_for_list(request))
        live->sampling = (struct request){
            .interval = request->interval, .snapshots = request->snapshots, .rows = hottest};
}

/* A row of a list of threads gets enough of a stack to say what it does, at the least cost. */
static void ask_what_hottest_do(struct live *live)
{
    live->sampling.rows.count = 0;
    array_each (watched, &live->samplers.all) {
        const struct thread *hottest = watched->last ? hottest_thread(watched->last) : NULL;
        tid_set_add(&live->sampling.rows, hottest ? hottest->tid : watched->pid);
    }
    samplers_follow_request(&live->samplers, true);
}

static id_list worst_processes(const struct live *live)
{
    const struct request *request = &live->request;
    id_list watched = samplers_living(&live->samplers);
    struct shortlist shortlist = {MIN(request->processes, REQUEST_PROCESSES_MAX),
                                  .incumbents = &watched};
    if (request_is_for_list(request))
        shortlist =
            (struct shortlist){LIST_SAMPLERS, LIST_LEAST_TROUBLE, true, &request->rows, &watched};
    id_list pids = overview_worst(live->neighbours.overview, &shortlist);
    array_free(&watched);
    return pids;
}

/* A process that cannot be opened now is passed over, since the run is under way. */
static void choose_again(struct live *live)
{
    struct error ignored;
    if (is_of_machine(live)) {
        id_list pids = worst_processes(live);
        samplers_choose(&live->samplers, &pids, false, &ignored);
        array_free(&pids);
        if (request_is_for_list(&live->request))
            ask_what_hottest_do(live);
    } else {
        id_list living = samplers_living(&live->samplers);
        bool lacking = living.count == 0 || living.count < live->samplers.all.count;
        bool keep_exited = !live->request.children || living.count == 0;
        array_free(&living);
        if (!selector_refresh(&live->selector, lacking))
            return;
        samplers_choose(&live->samplers, &live->selector.pids, keep_exited, &ignored);
    }
    follow_jobs(live);
}

static void receive_visitors(struct live *live, const struct tid_set *before)
{
    struct event trouble = {.kind = EVENT_TROUBLE};
    if (!samplers_visit(&live->samplers, &live->sampling.visits, before, &trouble.error))
        deliver(live, trouble);
}

static bool choose_first(struct live *live)
{
    if (is_of_machine(live))
        return neighbours_open(&live->neighbours, live->error);
    bool found = selector_resolve(&live->selector, live->error) &&
                 samplers_choose(&live->samplers, &live->selector.pids, false, live->error) &&
                 live->samplers.all.count > 0;
    /* Someone at a screen has more likely mistyped a name than come early. */
    bool may_come = live->error->kind == ERROR_GONE && selector_outlives(&live->selector) &&
                    !live->request.quick_start;
    if (!found && !may_come)
        return false;
    *live->error = (struct error){0};
    follow_jobs(live);
    return true;
}

/* Ending an interval */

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

static void reset_system(struct live *live)
{
    struct system_figures baseline;
    bool crowded;
    read_system(live, &baseline, &crowded);
}

static enum outcome run_jobs_of_round(struct live *live)
{
    jobs_start_round(live->jobs);
    if (!jobs_hold_round(live->jobs))
        return GOES_ON;
    for (int64_t tell_at = clock_now() + PROGRESS_PERIOD; jobs_hold_round(live->jobs);) {
        int64_t look_at = clock_now() + QUICK_START;
        clock_poll_until(&(struct pollfd){jobs_fd(live->jobs), POLLIN, 0}, 1, look_at);
        jobs_work(live->jobs);
        if (port_is_closed(live->port))
            return ENDED;
        AUTO_FREE char *text = clock_now() >= tell_at ? jobs_describe_progress(live->jobs) : NULL;
        if (text && tell_progress(live, text) == GOES_ON)
            tell_at = clock_now() + PROGRESS_PERIOD;
    }
    samplers_skip(&live->samplers);
    reset_system(live);
    return GOES_ON;
}

static void add_interval(struct live *live, struct round *round, const struct watched *watched)
{
    struct interval *interval = watched->last;
    if (!interval || (interval->exited && is_of_machine(live)))
        return;
    bool first = round->intervals.count == 0;
    if (!interval->exited) {
        jobs_report(live->jobs, interval);
        neighbours_explain(&live->neighbours, interval, first && is_of_machine(live));
    }
    if (first && live->selector.left_out)
        interval_note(interval, "%zu more processes are left out; -a picks the worst of any number",
                      live->selector.left_out);
    array_push(&round->intervals, shared_retain(interval));
}

static struct round *make_round(struct live *live)
{
    struct round *round = round_create();
    if (is_of_machine(live)) {
        id_list order =
            overview_worst(live->neighbours.overview, &(struct shortlist){.limit = SIZE_MAX});
        samplers_sort(&live->samplers, &order);
        array_free(&order);
    }
    array_each (watched, &live->samplers.all)
        add_interval(live, round, watched);
    AUTO_RELEASE const char *host = label_from(live->host);
    if (!selector_outlives(&live->selector) || live->request.quick_start)
        array_each (why, &live->selector.missing)
            round_add_absence(round, &(struct absence){host, *why, false});
    return round;
}

/* Delivers what the last interval showed. */
static enum outcome publish(struct live *live)
{
    live->held_until = NEVER;
    if (!neighbours_scan(&live->neighbours, &live->samplers, live->error))
        return ENDED;
    if (request_is_for_list(&live->request))
        return deliver(live, (struct event){EVENT_PROCESSES,
                                            .processes = overview_list(live->neighbours.overview)});
    bool alive = samplers_any_alive(&live->samplers);
    if (alive && run_jobs_of_round(live) == ENDED)
        return ENDED;
    AUTO_RELEASE const struct round *round = make_round(live);
    bool news =
        round->intervals.count > 0 && (alive || (live->request.quick_start && !live->mourned));
    live->mourned = !alive;
    if (news)
        return deliver(live, (struct event){EVENT_ROUND, .round = shared_retain(round)});
    AUTO_FREE char *why = is_of_machine(live)
                              ? text_copy("looking for the processes that matter")
                              : text_format("waiting for a process: %s", live->request.targets);
    return tell_progress(live, why);
}

static enum outcome report_exit(const struct live *live)
{
    const struct samplers *samplers = &live->samplers;
    if (samplers->all.count == 1)
        error_set(live->error, ERROR_GONE, "process %d has exited", samplers->all.items[0].pid);
    else if (samplers->all.count > 1)
        error_set(live->error, ERROR_GONE, "all %zu processes have exited", samplers->all.count);
    else
        error_set(live->error, ERROR_GONE, "%s has exited", live->request.targets);
    return ENDED;
}

static bool outlives_processes(const struct live *live)
{
    return is_of_machine(live) || selector_outlives(&live->selector);
}

/* A family may have new members, and a wrapper another command. */
static enum outcome outlast_exit(struct live *live)
{
    if (samplers_any_alive(&live->samplers) || outlives_processes(live))
        return GOES_ON;
    if (live->held_until != NEVER) {
        live->held_until = NEVER;
        if (neighbours_scan(&live->neighbours, &live->samplers, live->error))
            deliver(live, (struct event){EVENT_ROUND, .round = make_round(live)});
    }
    choose_again(live);
    if (!samplers_any_alive(&live->samplers))
        return report_exit(live);
    live->end = clock_now() + live->request.interval;
    samplers_begin(&live->samplers, live->request.interval);
    return GOES_ON;
}

static enum outcome end_interval(struct live *live)
{
    if (live->held_until != NEVER && publish(live) == ENDED)
        return ENDED;
    struct system_figures system;
    bool crowded;
    read_system(live, &system, &crowded);
    samplers_finish(&live->samplers, &system, crowded);
    live->began = clock_now();
    if (!samplers_any_alive(&live->samplers) && !outlives_processes(live))
        return outlast_exit(live);

    /* A screen shows the culprits an interval later, but a report may be the only one. */
    bool starting = !is_of_machine(live) && neighbours_review(&live->neighbours, &live->samplers);
    if (starting && !live->request.quick_start && !jobs_are_for_each_round(&live->request)) {
        live->held_until = clock_now() + NEIGHBOURS_LEAST_PERIOD;
        return GOES_ON;
    }
    enum outcome outcome = publish(live);
    if (outcome == GOES_ON)
        choose_again(live);
    return outcome;
}

/* The beat */

static void begin_interval(struct live *live, int64_t length)
{
    /* With nothing to watch yet, there is no need to wait out a long interval. */
    if (!samplers_any_alive(&live->samplers) && !request_is_for_list(&live->request))
        length = CLAMP(length, QUICK_START,
                       is_of_machine(live) ? NEIGHBOURS_LEAST_PERIOD : PROGRESS_PERIOD);
    samplers_begin(&live->samplers, length);
    live->end = clock_now() + length;
}

static enum outcome next_interval(struct live *live)
{
    bool on_beat = samplers_any_alive(&live->samplers) || request_is_for_list(&live->request);
    int64_t beat = live->end + live->request.interval;
    enum outcome outcome = end_interval(live);
    begin_interval(live, live->request.interval);
    /* Keeps to the beat, unless that would leave too little time for the samples. */
    if (on_beat && !jobs_are_for_each_round(&live->request))
        live->end = CLAMP(beat, live->end - live->request.interval / 2, live->end);
    return outcome;
}

static enum outcome follow_request(struct live *live)
{
    struct request next;
    enum port_news news = port_check(live->port, &next);
    if (news != PORT_REQUEST)
        return news == PORT_QUIET ? GOES_ON : ENDED;
    bool same_targets = request_same_targets(&next, &live->request);
    bool same_sampling = request_same_sampling(&next, &live->request);
    if (same_targets && !same_sampling && clock_now() - live->began >= WORTH_REPORTING &&
        end_interval(live) == ENDED)
        return ENDED;

    struct tid_set visited = live->request.visits;
    adopt_request(live, &next);
    if (!same_targets)
        return NEW_TARGETS;
    size_t watched = live->samplers.all.count;
    receive_visitors(live, &visited);
    follow_jobs(live);
    samplers_follow_request(&live->samplers, same_sampling);
    /* Whoever pressed a key should not wait out a long interval for the answer. */
    int64_t patience = live->samplers.all.count > watched ? WORTH_REPORTING : SECOND;
    if (!same_sampling)
        begin_interval(live, next.quick_start ? MIN(next.interval, patience) : next.interval);
    return GOES_ON;
}

static enum outcome work_once(struct live *live)
{
    struct pollfd bells[SAMPLERS_BELLS] = {{port_fd(live->port), POLLIN, 0},
                                           {jobs_fd(live->jobs), POLLIN, 0}};
    samplers_work(&live->samplers, bells, MIN(live->end, live->held_until));
    enum outcome outcome = bells[0].revents ? follow_request(live) : GOES_ON;
    if (jobs_work(live->jobs))
        live->end = MIN(live->end, live->began + WORTH_REPORTING);
    if (outcome == GOES_ON)
        outcome = outlast_exit(live);
    if (outcome == GOES_ON && clock_now() >= live->held_until)
        outcome = publish(live);
    return outcome == GOES_ON && clock_now() >= live->end ? next_interval(live) : outcome;
}

static enum outcome serve_targets(struct live *live)
{
    const struct request *request = &live->request;
    enum outcome outcome = choose_first(live) ? GOES_ON : ENDED;
    if (outcome == GOES_ON) {
        bool hurried = request->quick_start || request_is_for_list(request);
        receive_visitors(live, &(struct tid_set){0});
        reset_system(live);
        begin_interval(live, hurried ? MIN(request->interval, QUICK_START) : request->interval);
    }
    live->began = clock_now();
    live->held_until = NEVER;
    live->mourned = false;
    while (outcome == GOES_ON)
        outcome = work_once(live);

    samplers_clear(&live->samplers);
    selector_clear(&live->selector);
    neighbours_clear(&live->neighbours);
    follow_jobs(live);
    return outcome;
}

static void run(struct port *port, void *context, struct error *error)
{
    struct live *live = context;
    live->port = port;
    live->error = error;
    live->machine = machine_create();
    live->jobs = jobs_create();
    gethostname(live->host, sizeof live->host - 1);
    descriptors_plan();

    struct request first;
    if (port_wait(port, NEVER, &first) == PORT_REQUEST) {
        adopt_request(live, &first);
        while (serve_targets(live) == NEW_TARGETS)
            continue;
    }
    jobs_destroy(live->jobs);
    machine_destroy(live->machine);
    free(live);
}

struct source *live_source_start(const struct idle_rules *rules)
{
    struct live *live = NEW(struct live);
    live->selector.request = &live->request;
    live->samplers =
        (struct samplers){.request = &live->sampling, .rules = rules, .host = live->host};
    live->neighbours.host = live->host;
    return source_start(run, live);
}
