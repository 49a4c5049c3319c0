/* A source that stands between another and its reader, and may change what passes either way. */
#pragma once

#include "source/port.h"

struct relay {
    struct source *inner;
    struct port *port;
    struct error *error; /* why the relay ends */
};

struct relay_type {
    /* Should pass a request to `inner`. */
    void (*take_request)(void *context, const struct relay *relay, const struct request *request);
    /* May deliver rounds to `port`. The round stays the caller's. False ends the relay. */
    bool (*take_round)(void *context, const struct relay *relay, const struct round *round);
    void (*destroy)(void *context);
};

/* Takes over `inner` and `context`. Events other than rounds pass as they are. */
struct source *relay_start(struct source *inner, const struct relay_type *type, void *context);

/* Delivers a round that stays the caller's. */
bool relay_deliver(const struct relay *relay, const struct round *round);
