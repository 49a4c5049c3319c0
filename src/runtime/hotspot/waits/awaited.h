/*
 * The object that a thread waits for, and an id for it that survives collections.
 *
 * Objects move, and nothing in one says which it is. But a thread cannot join a queue of waiters
 * without allocating a node, and allocates nothing while it is in one. So if its count of allocated
 * bytes has not changed, what it waits for is the same object, wherever that is now.
 */
#pragma once

#include "runtime/hotspot/threads.h"

struct awaited_ids {
    struct threads *threads;
    uint64_t last_id;

    /* Both hold for one heap_epoch(). */
    uint64_t epoch;
    struct map by_place;
    struct map traced_classes; /* all their instances that are waited for are in `by_place` */
};

void awaited_ids_deinit(struct awaited_ids *ids);

/* What the thread is entering, waiting on or parked on, going by its last status. It has no id. */
struct awaited awaited_read(struct heap *heap, struct java_thread *thread);

/* Whether an object that threads park on is a lock. */
bool awaited_is_lock(struct heap *heap, uint64_t blocker);

/* Whether the thread is still in the very call in which it last waited. Reads no object. */
bool awaited_still(struct vm *vm, const struct java_thread *thread);

/* Gives it the id by which this thread or another has known it, or else a new one. */
void awaited_identify(struct awaited_ids *ids, const struct java_thread *thread,
                      struct awaited *awaited);
