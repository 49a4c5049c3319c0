#include "model/wait.h"

#include "base/shared.h"

const char *const wait_kind_names[WAIT_KIND_COUNT] = {
    [WAIT_NONE] = "none",   [WAIT_LOCK] = "lock",           [WAIT_THREAD] = "thread",
    [WAIT_CHILD] = "child", [WAIT_SOCKET] = "socket",       [WAIT_PIPE] = "pipe",
    [WAIT_FILE] = "file",   [WAIT_CONDITION] = "condition", [WAIT_OTHER] = "other",
};

const char *const peer_state_names[PEER_STATE_COUNT] = {
    [PEER_PLAIN] = "plain",         [PEER_READER] = "reader",
    [PEER_ENDED] = "ended",         [PEER_LOST_IN_FORK] = "lost in fork",
    [PEER_UNMOUNTED] = "unmounted", [PEER_NOT_ACCEPTED] = "not accepted",
    [PEER_DENIED] = "denied",
};

struct wait wait_copy(const struct wait *wait)
{
    shared_retain(wait->name);
    shared_retain(wait->type);
    shared_retain(wait->function);
    shared_retain(wait->source);
    shared_retain(wait->peer.name);
    return *wait;
}

void wait_clear(struct wait *wait)
{
    shared_release(wait->name);
    shared_release(wait->type);
    shared_release(wait->function);
    shared_release(wait->source);
    shared_release(wait->peer.name);
    *wait = (struct wait){0};
}

static bool peer_equal(const struct wait_peer *a, const struct wait_peer *b)
{
    return a->pid == b->pid && a->tid == b->tid && a->name == b->name && a->state == b->state &&
           a->others == b->others;
}

bool wait_equal(const struct wait *a, const struct wait *b)
{
    return a->kind == b->kind && a->reason == b->reason && a->id == b->id && a->name == b->name &&
           a->type == b->type && a->function == b->function && a->source == b->source &&
           peer_equal(&a->peer, &b->peer) && a->timed == b->timed && a->current == b->current &&
           a->since_is_bound == b->since_is_bound && a->since_ms == b->since_ms;
}
