/* Which thread has an object's monitor. Often the monitor gives only a clue to search by. */
#pragma once

#include "model/wait.h"
#include "runtime/hotspot/threads.h"

struct monitor_owners {
    struct threads *threads;
    struct map searches; /* by monitor */
};

/* Frees what it remembers. */
void monitor_owners_forget(struct monitor_owners *owners);

struct wait_peer monitor_owner(struct monitor_owners *owners, uint64_t monitor, uint64_t object);
