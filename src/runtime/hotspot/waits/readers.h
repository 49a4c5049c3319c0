/*
 * Who holds a ReentrantReadWriteLock for reading. The lock counts the holds and knows the thread
 * that took the first. Each other reader has its count in a ThreadLocal of the lock's.
 */
#pragma once

#include "runtime/hotspot/threads.h"

#define READ_WRITE_LOCK "java.util.concurrent.locks.ReentrantReadWriteLock$Sync"

/* The holds of all readers together. */
uint64_t readers_holds(struct heap *heap, uint64_t lock);

/* Those of one, given its Thread object. */
uint64_t readers_holds_of(struct heap *heap, uint64_t lock, uint64_t thread);

struct readers {
    uint64_t holds; /* at the time of the search */
    unsigned count;
    pid_t oldest; /* 0 if none was found */
};

/* Looks into every live thread. */
struct readers readers_search(struct threads *threads, uint64_t lock);
