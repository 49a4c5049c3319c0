/* The batch loop: each round of a source becomes a report. */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "source/source.h"

/*
 * Runs until it has the count, the source ends, a write fails, or SIGINT, SIGTERM or SIGHUP comes.
 * It prints its own messages.
 */
enum exit_status batch_run(struct source *source, const struct request *request,
                           const struct options *options, struct output *output);
