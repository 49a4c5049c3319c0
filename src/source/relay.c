#include "source/relay.h"

struct junction {
    struct relay relay;
    const struct relay_type *type;
    void *context;
};

bool relay_deliver(const struct relay *relay, const struct round *round)
{
    return port_deliver(relay->port,
                        &(struct event){.kind = EVENT_ROUND, .round = shared_retain(round)});
}

static bool pass_event(struct junction *junction, struct event *event)
{
    if (event->kind == EVENT_END) {
        *junction->relay.error = event->error;
        return false;
    }
    if (event->kind != EVENT_ROUND)
        return port_deliver(junction->relay.port, event);
    AUTO_RELEASE const struct round *round = event->round;
    return junction->type->take_round(junction->context, &junction->relay, round);
}

static bool pass_one(struct junction *junction)
{
    struct relay *relay = &junction->relay;
    struct pollfd fds[] = {{port_fd(relay->port), POLLIN, 0}, {source_fd(relay->inner), POLLIN, 0}};
    clock_poll_until(fds, COUNT_OF(fds), NEVER);

    struct request request;
    enum port_news news = port_check(relay->port, &request);
    if (news == PORT_REQUEST)
        junction->type->take_request(junction->context, relay, &request);
    struct event event;
    return news != PORT_CLOSED &&
           (!source_take(relay->inner, &event) || pass_event(junction, &event));
}

static void run(struct port *port, void *context, struct error *error)
{
    struct junction *junction = context;
    junction->relay.port = port;
    junction->relay.error = error;
    while (pass_one(junction))
        continue;
    source_destroy(junction->relay.inner);
    junction->type->destroy(junction->context);
    free(junction);
}

struct source *relay_start(struct source *inner, const struct relay_type *type, void *context)
{
    struct junction *junction = NEW(struct junction);
    *junction = (struct junction){.relay.inner = inner, .type = type, .context = context};
    return source_start(run, junction);
}
