/*
 * Thread pools: ThreadPoolExecutor, Tomcat's copy of it, and ForkJoinPool. A pool is found through
 * its workers, so one that has none is not known.
 */
#pragma once

#include "runtime/hotspot/threads.h"
#include "runtime/runtime.h"

struct executors {
    struct threads *threads;
    struct map by_id;
    uint64_t last_id;

    struct map by_object; /* holds for one heap_epoch() */
    uint64_t epoch;
};

void executors_deinit(struct executors *executors);

/* Fills in `executor` and `job`. */
void executors_identify(struct executors *executors, struct java_thread *thread,
                        struct thread_identity *identity);

/* Adds each pool. Its busy threads are those that had a task when they were last identified. */
void executors_describe(struct executors *executors, struct interval *interval);
