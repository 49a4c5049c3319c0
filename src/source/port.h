/* The other side of source.h: how a kind of source gets its requests and delivers its events. */
#pragma once

#include "source/source.h"

struct port;

/*
 * Runs `work` on a new thread, with all signals blocked. It owns `context`, and returns when it has
 * nothing more to deliver or the port is closed. An EVENT_END with what it left in `error` follows.
 */
struct source *source_start(void (*work)(struct port *port, void *context, struct error *error),
                            void *context);

enum port_news {
    PORT_QUIET,
    PORT_REQUEST, /* the request has been replaced */
    PORT_CLOSED,  /* nobody listens any more: clean up and return */
};

/* For poll(2): readable when port_check() has news. */
int port_fd(const struct port *port);

/* Does not wait. Of several new requests only the last is seen. */
enum port_news port_check(struct port *port, struct request *request);

/* Leaves a new request for port_check(). */
bool port_is_closed(struct port *port);

/* As port_check(), but waits for news until an instant of clock_now(), or NEVER. */
enum port_news port_wait(struct port *port, int64_t deadline, struct request *request);

/*
 * Hands over an event and its references. Waits while a few are still untaken, so that memory stays
 * bounded behind a slow reader. False if the port is closed.
 */
bool port_deliver(struct port *port, struct event *event);
