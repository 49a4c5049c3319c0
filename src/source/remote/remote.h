/* --host: runs `htt --serve` on each host, and merges what they send into rounds. */
#pragma once

#include "source/source.h"

struct remote_settings {
    const char *hosts, *ssh, *remote_htt; /* as typed; the last two may be NULL */
    int64_t timeout;

    /*
     * A screen's rounds keep their pace, with the latest from each host. A batch run's have one
     * fresh interval from each host or else its absence, and so wait for those that are not stale.
     */
    bool batch;
    bool endless; /* a batch run that outlasts even the loss of all its hosts */
};

/* Reads the host lists. Nothing is started before the first request. */
struct source *remote_open(const struct remote_settings *settings, struct error *error);
