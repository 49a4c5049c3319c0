#include "source/record/relay.h"

struct job {
    struct relay relay;
    const struct relay_type *type;
    void *context;
};

bool relay_deliver(const struct relay *relay, const struct round *round)
{
    return port_deliver(relay->port,
                        &(struct event){.kind = EVENT_ROUND, .round = shared_retain(round)});
}

static bool pass_event(struct job *job, struct event *event)
{
    if (event->kind == EVENT_END) {
        *job->relay.error = event->error;
        return false;
    }
    if (event->kind != EVENT_ROUND)
        return port_deliver(job->relay.port, event);
    AUTO_RELEASE const struct round *round = event->round;
    return job->type->take_round(job->context, &job->relay, round);
}

static bool pass_one(struct job *job)
{
    struct relay *relay = &job->relay;
    struct pollfd fds[] = {{port_fd(relay->port), POLLIN, 0}, {source_fd(relay->inner), POLLIN, 0}};
    clock_poll_until(fds, COUNT_OF(fds), NEVER);

    struct request request;
    enum port_news news = port_check(relay->port, &request);
    if (news == PORT_REQUEST)
        job->type->take_request(job->context, relay, &request);
    struct event event;
    return news != PORT_CLOSED && (!source_take(relay->inner, &event) || pass_event(job, &event));
}

static void run(struct port *port, void *context, struct error *error)
{
    struct job *job = context;
    job->relay.port = port;
    job->relay.error = error;
    while (pass_one(job))
        continue;
    source_destroy(job->relay.inner);
    job->type->destroy(job->context);
    free(job);
}

struct source *relay_start(struct source *inner, const struct relay_type *type, void *context)
{
    struct job *job = NEW(struct job);
    *job = (struct job){.relay.inner = inner, .type = type, .context = context};
    return source_start(run, job);
}
