#include "runtime/hotspot/waits/readers.h"

/* A ThreadLocalMap is at most two thirds full, so runs of entries are short. */
#define PROBES_MAX 64

/* Readers count in the upper half of the state, which JDK 25 widened from an int to a long. */
uint64_t readers_holds(struct heap *heap, uint64_t lock)
{
    uint64_t state = (uint64_t)heap_number(heap, lock, "state", 0);
    bool wide = heap_is_a(heap, lock, "java.util.concurrent.locks.AbstractQueuedLongSynchronizer");
    return wide ? state >> 32 : (uint32_t)state >> 16;
}

/* As ThreadLocal.get() finds it. */
static uint64_t thread_local_value(struct heap *heap, uint64_t thread, uint64_t key)
{
    uint64_t table = heap_get(heap, heap_get(heap, thread, "threadLocals"), "table");
    uint32_t mask = heap_length(heap, table) - 1;
    uint32_t hash = (uint32_t)heap_number(heap, key, "threadLocalHashCode", 0);
    for (uint32_t i = 0; i < PROBES_MAX; i++) {
        uint64_t entry = heap_element(heap, table, (hash + i) & mask);
        if (!entry || heap_get(heap, entry, "referent") == key)
            return heap_get(heap, entry, "value");
    }
    return 0;
}

uint64_t readers_holds_of(struct heap *heap, uint64_t lock, uint64_t thread)
{
    if (thread && heap_get(heap, lock, "firstReader") == thread)
        return (uint32_t)heap_number(heap, lock, "firstReaderHoldCount", 0);
    uint64_t counter = thread_local_value(heap, thread, heap_get(heap, lock, "readHolds"));
    return (uint32_t)heap_number(heap, counter, "count", 0);
}

struct readers readers_search(struct threads *threads, uint64_t lock)
{
    struct heap *heap = threads->heap;
    struct readers readers = {.holds = readers_holds(heap, lock)};
    uint64_t oldest_serial = UINT64_MAX;
    map_each (entry, &threads->by_tid) {
        struct java_thread *thread = entry->value;
        if (!readers_holds_of(heap, lock, thread_current(heap, thread)))
            continue;
        readers.count++;
        if (thread->serial < oldest_serial) {
            oldest_serial = thread->serial;
            readers.oldest = thread->tid;
        }
    }
    return readers;
}
