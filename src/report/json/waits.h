/*
 * What an interval knows of waits beyond its threads' own: pools' queues, other processes, cycles.
 */
#pragma once

#include "model/interval.h"
#include "report/json/field.h"

/* The rows for a struct wait that is the member `at` of RECORD. See row.h. */
#define WAIT_ROWS(at)                                                                              \
    ROW("kind", at.kind, FIELD_OPEN_CHOICE, .low = WAIT_OTHER, .high = WAIT_KIND_COUNT - 1,        \
        .names = wait_kind_names),                                                                 \
        ROW("name", at.name, FIELD_LABEL), ROW("pid", at.peer.pid, ID),                            \
        ROW("tid", at.peer.tid, ID), ROW("process", at.peer.name, FIELD_LABEL),                    \
        ROW("since", at.since_ms, DATE), ROW("since_is_bound", at.since_is_bound, FLAG),           \
        ROW("reason", at.reason, FIELD_REASON), ROW("id", at.id, FIELD_ADDRESS),                   \
        ROW("type", at.type, FIELD_LABEL), ROW("timed", at.timed, FLAG),                           \
        ROW("function", at.function, FIELD_LABEL), ROW("source", at.source, FIELD_LABEL),          \
        ROW("peer_state", at.peer.state, PEER_STATE), ROW("others", at.peer.others, COUNT)

#define PEER_STATE FIELD_OPEN_CHOICE, .high = PEER_STATE_COUNT - 1, .names = peer_state_names

/* These have one form in reports and in packed lines. */
void waits_write(struct emitter *out, const struct interval *interval);
bool waits_read(const json_t *object, struct interval *interval, struct error *error);

/* For reports only, since it follows from the rest. */
void pools_write(struct emitter *out, const struct interval *interval);
