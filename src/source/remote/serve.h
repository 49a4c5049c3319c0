/* --serve: the far end of --host. */
#pragma once

#include "source/source.h"

/*
 * Passes requests from stdin to `source`, and its events to stdout, until one of the three ends.
 * If a request names a lease and stdin then stays silent for that long, SIGALRM ends the process.
 */
bool serve(struct source *source, struct error *error);
