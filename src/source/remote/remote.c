#include "source/remote/remote.h"

#include <sys/resource.h>

#include "source/port.h"
#include "source/remote/hosts.h"
#include "source/remote/peer.h"
#include "source/remote/route.h"

/* Urgent news waits this long for more, so that fifty hosts that connect are not fifty rounds. */
#define GATHERING (150 * MILLISECOND)

struct fleet {
    struct remote_settings settings;
    struct port *port;
    ARRAY(struct peer) peers;
    bool listing; /* processes, for want of targets */
    int64_t interval;

    bool delivered_any; /* with intervals in it */
    int64_t delivered_at;
    int64_t fresh_since, urgent_since; /* NEVER if nothing of the kind is waiting */
    int64_t down_since;                /* NEVER unless every host is in trouble */
};

/* What the wanted hosts have, taken together. */
struct tally {
    size_t hosts, troubled, gone;
    size_t ready;   /* something of theirs is waiting to be delivered */
    size_t awaited; /* not ready, though they are well */
    bool urgent;
};

static bool is_ready(const struct fleet *fleet, const struct peer *peer)
{
    return fleet->settings.batch ? peer->arrivals.count > 0 : peer->fresh;
}

static struct tally take_tally(const struct fleet *fleet)
{
    struct tally tally = {0};
    array_each (peer, &fleet->peers) {
        if (!peer->wanted)
            continue;
        bool ready = is_ready(fleet, peer);
        tally.hosts++;
        tally.troubled += peer->trouble != NULL;
        tally.gone += peer->process_gone;
        tally.ready += ready;
        tally.awaited += !ready && !peer->trouble && (peer->answered || fleet->settings.batch);
        tally.urgent |= peer->urgent;
    }
    return tally;
}

/*
 * The screen shows the latest. So does the first report, however long the slowest host took to
 * connect. Later reports take each interval in turn, unless it has fallen far behind.
 */
static void advance(const struct fleet *fleet, struct peer *peer)
{
    bool in_turn = fleet->settings.batch && fleet->delivered_any;
    int64_t too_old = clock_now() - peer_patience(peer) - fleet->interval;
    while (peer->arrivals.count > 0) {
        bool will_do = in_turn && peer->arrivals.items[0].at > too_old;
        peer_take_arrival(peer);
        if (will_do)
            break;
    }
}

static void add_to_round(const struct fleet *fleet, struct peer *peer, struct round *round)
{
    bool batch = fleet->settings.batch;
    bool ready = is_ready(fleet, peer);
    advance(fleet, peer);
    bool shown = peer->last && (ready || !batch);
    if (shown) {
        array_each (interval, &peer->last->intervals)
            array_push(&round->intervals, shared_retain(*interval));
        array_each (absence, &peer->last->absences)
            round_add_absence(round, &(struct absence){peer->name, absence->why, false});
    }
    if (batch ? !ready : peer->trouble || !(peer->last || peer->processes)) {
        const char *why = peer->trouble ? shared_retain(peer->trouble) : label_from("connecting");
        array_push(&round->absences, (struct absence){shared_retain(peer->name), why, shown});
    }
}

static void deliver_processes(const struct fleet *fleet)
{
    AUTO_RELEASE struct process_list *list = process_list_create();
    array_each (peer, &fleet->peers) {
        if (!peer->processes)
            continue;
        array_each (entry, &peer->processes->entries)
            process_list_add(list, entry);
        /* The figures of several machines do not add up. */
        if (fleet->peers.count == 1) {
            list->machine = peer->processes->machine;
            list->whole = peer->processes->whole;
            list->note = shared_retain(peer->processes->note);
        }
    }
    if (list->entries.count > 0)
        port_deliver(fleet->port,
                     &(struct event){EVENT_PROCESSES, .processes = shared_retain(list)});
}

/* While processes are being listed, the round has only the absences. */
static void deliver(struct fleet *fleet)
{
    struct round *round = round_create();
    array_each (peer, &fleet->peers) {
        if (peer->wanted)
            add_to_round(fleet, peer, round);
        peer->fresh = peer->urgent = false;
    }
    fleet->delivered_any |= round->intervals.count > 0;
    port_deliver(fleet->port, &(struct event){EVENT_ROUND, .round = round});
    if (fleet->listing)
        deliver_processes(fleet);
    fleet->delivered_at = clock_now();
    fleet->fresh_since = fleet->urgent_since = NEVER;
}

static void note_start(int64_t *since, bool holds)
{
    *since = holds ? MIN(*since, clock_now()) : NEVER;
}

/* Each of these two delivers what is due, and lowers `due_at`. False ends the source. */

static bool pace_screen(struct fleet *fleet, int64_t *due_at)
{
    struct tally tally = take_tally(fleet);
    note_start(&fleet->fresh_since, tally.ready > 0);
    note_start(&fleet->urgent_since, tally.urgent);
    int64_t deadline = tally.urgent ? fleet->urgent_since + GATHERING : NEVER;
    if (tally.ready > 0) {
        int64_t beat = MAX(fleet->delivered_at + fleet->interval, fleet->fresh_since);
        deadline = MIN(deadline, beat + fleet->interval / 10);
    }
    bool complete = tally.ready > 0 && tally.awaited == 0;
    bool all_in = tally.ready + tally.troubled >= tally.hosts;
    if ((complete && (all_in || !tally.urgent)) || clock_now() >= deadline)
        deliver(fleet);
    else
        *due_at = MIN(*due_at, deadline);
    return true;
}

static bool pace_batch(struct fleet *fleet, int64_t *due_at)
{
    struct tally tally = take_tally(fleet);
    for (; tally.ready > 0 && tally.awaited == 0; tally = take_tally(fleet))
        deliver(fleet);

    bool down = tally.ready == 0 && tally.troubled == tally.hosts;
    note_start(&fleet->down_since, down);
    if (!down)
        return true;
    int64_t limit = fleet->settings.endless ? NEVER : fleet->down_since + fleet->settings.timeout;
    bool hopeless = !fleet->delivered_any || tally.gone == tally.hosts || clock_now() >= limit;
    if (hopeless || (fleet->settings.endless && tally.urgent))
        deliver(fleet);
    *due_at = MIN(*due_at, limit);
    return !hopeless;
}

static void follow(struct fleet *fleet, const struct request *request)
{
    fleet->listing = request_is_for_list(request);
    fleet->interval = request->interval;
    array_each (peer, &fleet->peers)
        peer_request(peer, request);
}

static void pass_news(const struct fleet *fleet, struct peer *peer)
{
    if (peer->progress)
        port_deliver(fleet->port, &(struct event){EVENT_PROGRESS, .progress = peer->progress});
    peer->progress = NULL;
    if (peer->mishap.kind != ERROR_NONE)
        port_deliver(fleet->port, &(struct event){EVENT_TROUBLE, .error = peer->mishap});
    peer->mishap.kind = ERROR_NONE;
}

static void merge(struct fleet *fleet)
{
    size_t count = fleet->peers.count * LINK_FDS + 1;
    AUTO_FREE struct pollfd *fds = alloc_zeroed(count, sizeof *fds);
    struct pollfd *bell = &fds[count - 1];
    *bell = (struct pollfd){port_fd(fleet->port), POLLIN, 0};
    for (int64_t due_at = NEVER;;) {
        for (size_t i = 0; i < fleet->peers.count; i++)
            link_poll_fds(fleet->peers.items[i].link, &fds[i * LINK_FDS]);
        clock_poll_until(fds, count, due_at);

        struct request request;
        enum port_news news = bell->revents ? port_check(fleet->port, &request) : PORT_QUIET;
        if (news == PORT_CLOSED)
            return;
        if (news == PORT_REQUEST)
            follow(fleet, &request);
        if (!fleet->interval)
            continue;

        due_at = NEVER;
        for (size_t i = 0; i < fleet->peers.count; i++) {
            int64_t next = peer_work(&fleet->peers.items[i], &fds[i * LINK_FDS]);
            due_at = MIN(due_at, next);
            pass_news(fleet, &fleet->peers.items[i]);
        }
        if (!(fleet->settings.batch ? pace_batch : pace_screen)(fleet, &due_at))
            return;
    }
}

static void fleet_destroy(struct fleet *fleet)
{
    array_each (peer, &fleet->peers)
        peer_deinit(peer);
    array_free(&fleet->peers);
    free(fleet);
}

static void run(struct port *port, void *context, __attribute__((unused)) struct error *error)
{
    struct fleet *fleet = context;
    fleet->port = port;
    merge(fleet);
    fleet_destroy(fleet);
}

/* Each host takes three descriptors, and poll(2) refuses more entries than the limit. */
static bool make_room(size_t hosts, struct error *error)
{
    struct rlimit limit;
    rlim_t needed = hosts * LINK_FDS + 32;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, needed);
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        return true;
    error_set(error, ERROR_FAILED, "%zu hosts need more open files than are allowed", hosts);
    return error_suggest(error, "raise ulimit -n to %zu", (size_t)needed);
}

static struct fleet *fleet_create(const struct remote_settings *settings, struct error *error)
{
    struct fleet *fleet = NEW(struct fleet);
    fleet->settings = *settings;
    fleet->fresh_since = fleet->urgent_since = fleet->down_since = NEVER;

    struct route route;
    name_list hosts = {0};
    bool sound = route_init(&route, settings->ssh, settings->remote_htt, error);
    AUTO_FREE char *ssh_config = route_ssh_config(&route);
    sound = sound && hosts_resolve(settings->hosts, ssh_config, &hosts, error) &&
            make_room(hosts.count, error);
    for (size_t i = 0; sound && i < hosts.count; i++) {
        array_push(&fleet->peers, (struct peer){0});
        peer_init(array_last(&fleet->peers), hosts.items[i], route_to(&route, hosts.items[i]),
                  settings->timeout);
    }
    name_list_free(&hosts);
    route_deinit(&route);
    if (sound)
        return fleet;
    fleet_destroy(fleet);
    return NULL;
}

struct source *remote_open(const struct remote_settings *settings, struct error *error)
{
    struct fleet *fleet = fleet_create(settings, error);
    return fleet ? source_start(run, fleet) : NULL;
}
