/* Which lock a thread waits for, and which thread has it. */
#pragma once

#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/threads.h"

struct locks {
    struct threads *threads;
    struct map searches; /* for the owners of monitors, by monitor */
    struct map ids;      /* of java.util.concurrent locks, by where they are now */
    uint64_t last_id;
};

/* Frees what it remembers. Lock ids outlast this. */
void locks_forget(struct locks *locks);

/* These fill in the reason and the lock, for a thread that is BLOCKED or that is parked. */
void locks_explain_blocked(struct locks *locks, struct java_thread *thread,
                           struct java_status *status);
void locks_explain_parked(struct locks *locks, struct java_thread *thread,
                          struct java_status *status);
