#include "runtime/hotspot/locks.h"

#define LOCK_STACK_MAX 64

/* A search costs a read for each thread, and finds none if the owner is an unmounted one. */
#define FAILED_SEARCHES_MAX 3

struct search {
    uint64_t owner; /* the JavaThread that it last found */
    unsigned failures;
};

/* What an ObjectMonitor says about its owner. */
struct claim {
    enum {
        BY_STACK_ADDRESS,
        BY_LOCK_STACK,
        BY_THREAD_ID
    } kind;
    uint64_t value; /* the address, the object or the id */
};

void locks_forget(struct locks *locks)
{
    map_clear(&locks->searches, free);
    map_clear(&locks->ids, NULL);
}

static bool lock_stack_holds(struct heap *heap, const struct java_thread *thread, uint64_t object)
{
    struct vm *vm = heap->vm;
    uint64_t stack = thread->address + vm->at.thread_lock_stack;
    uint64_t top = thread->address + peek32(&vm->reader, stack + vm->at.lock_stack_top);
    uint64_t slot = stack + vm->at.lock_stack_base;
    for (unsigned i = 0; i < LOCK_STACK_MAX && slot < top; i++, slot += WORD)
        if (heap_refers_to(heap, peek64(&vm->reader, slot), object))
            return true;
    return false;
}

static bool fits(struct heap *heap, struct java_thread *thread, struct claim claim)
{
    struct vm *vm = heap->vm;
    if (claim.kind == BY_LOCK_STACK)
        return lock_stack_holds(heap, thread, claim.value);
    if (claim.kind == BY_THREAD_ID)
        return peek64(&vm->reader, thread->address + vm->at.thread_owner_id) == claim.value;
    thread_read_stack(vm, thread);
    return claim.value >= thread->stack_start && claim.value < thread->stack_end;
}

/* The newest that fits, since a thread may have the stack of one that has ended. */
static struct java_thread *search_all(struct threads *threads, struct claim claim)
{
    struct java_thread *found = NULL;
    map_each (entry, &threads->by_tid) {
        struct java_thread *thread = entry->value;
        if ((!found || thread->serial > found->serial) && fits(threads->heap, thread, claim))
            found = thread;
    }
    return found;
}

static struct java_thread *search(struct locks *locks, uint64_t monitor, struct claim claim)
{
    struct search *search = map_get(&locks->searches, monitor);
    if (!search) {
        search = NEW(struct search);
        map_put(&locks->searches, monitor, search);
    }
    struct java_thread *owner = map_get(&locks->threads->by_address, search->owner);
    if (owner && fits(locks->threads->heap, owner, claim))
        return owner;
    owner = search->failures < FAILED_SEARCHES_MAX ? search_all(locks->threads, claim) : NULL;
    search->owner = owner ? owner->address : 0;
    search->failures = owner ? 0 : search->failures + 1;
    return owner;
}

static struct java_thread *monitor_owner(struct locks *locks, uint64_t monitor, uint64_t object)
{
    struct vm *vm = locks->threads->heap->vm;
    uint64_t owner = peek64(&vm->reader, monitor + vm->at.monitor_owner);
    if (!owner)
        return NULL;
    if (owner == vm->at.anonymous_owner) {
        uint64_t record = peek64(&vm->reader, monitor + vm->at.monitor_stack_locker);
        return search(locks, monitor,
                      record ? (struct claim){BY_STACK_ADDRESS, record}
                             : (struct claim){BY_LOCK_STACK, object});
    }
    if (has(vm->at.thread_owner_id))
        return search(locks, monitor, (struct claim){BY_THREAD_ID, owner});
    struct java_thread *thread = map_get(&locks->threads->by_address, owner);
    return thread ? thread : search(locks, monitor, (struct claim){BY_STACK_ADDRESS, owner});
}

void locks_explain_blocked(struct locks *locks, struct java_thread *thread,
                           struct java_status *status)
{
    struct heap *heap = locks->threads->heap;
    struct vm *vm = heap->vm;
    uint64_t monitor = peek64(&vm->reader, thread->address + vm->at.thread_entering);
    /* A thread that was notified has to enter again, and is still listed as waiting. */
    if (!monitor)
        monitor = peek64(&vm->reader, thread->address + vm->at.thread_waiting);
    status->reason = REASON_MONITOR;
    status->lock_id = monitor;
    if (!monitor)
        return;
    uint64_t object = monitor_object(heap, monitor);
    const struct java_thread *owner = monitor_owner(locks, monitor, object);
    status->lock_name = heap_describe(heap, object);
    status->lock_holder = owner && owner != thread ? owner->tid : 0;
}

static uint64_t blocker_of(struct heap *heap, struct java_thread *thread)
{
    uint64_t mounted = thread_mounted(heap, thread);
    return heap_follow(heap, mounted ? mounted : thread_object(heap, thread), THREAD_BLOCKER);
}

/* Semaphores and latches queue their threads too, but those wait for an event, not for a holder. */
static bool is_lock(struct heap *heap, uint64_t blocker)
{
    static const char *const names[] = {
        "java.util.concurrent.locks.ReentrantLock$Sync",
        "java.util.concurrent.locks.ReentrantReadWriteLock$Sync",
        "java.util.concurrent.locks.StampedLock",
    };
    const struct java_class *class = heap_class_of(heap, blocker);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (class_ancestor(class, names[i]))
            return true;
    return heap_follow(heap, blocker, LOCK_OWNER) != 0;
}

/* Finds where each known lock is now, by asking one of the threads that queued for it. */
static void relocate_ids(struct locks *locks)
{
    struct heap *heap = locks->threads->heap;
    struct map placed = {0};
    map_clear(&locks->ids, NULL);
    map_each (entry, &locks->threads->by_tid) {
        struct java_thread *waiter = entry->value;
        if (!waiter->lock_id || map_get(&placed, waiter->lock_id))
            continue;
        uint64_t blocker = blocker_of(heap, waiter);
        if (is_lock(heap, blocker) && !map_get(&locks->ids, blocker)) {
            map_put(&locks->ids, blocker, (void *)(uintptr_t)waiter->lock_id);
            map_put(&placed, waiter->lock_id, waiter);
        }
    }
    map_clear(&placed, NULL);
}

/* Not its address, which a collection changes. It is odd, and so never that of a monitor. */
static uint64_t id_of(struct locks *locks, uint64_t lock)
{
    if (!map_get(&locks->ids, lock))
        relocate_ids(locks);
    if (!map_get(&locks->ids, lock))
        map_put(&locks->ids, lock, (void *)(uintptr_t)(++locks->last_id * 2 + 1));
    return (uintptr_t)map_get(&locks->ids, lock);
}

static pid_t lock_holder(struct threads *threads, uint64_t lock)
{
    struct heap *heap = threads->heap;
    uint64_t owner = heap_follow(heap, lock, LOCK_OWNER);
    uint64_t carrier = heap_follow(heap, owner, VIRTUAL_CARRIER);
    uint64_t peer = heap_field(heap, carrier ? carrier : owner, THREAD_PEER);
    const struct java_thread *thread =
        map_get(&threads->by_address, peek64(&heap->vm->reader, peer));
    return thread ? thread->tid : 0;
}

void locks_explain_parked(struct locks *locks, struct java_thread *thread,
                          struct java_status *status)
{
    static const char condition[] =
        "java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject";
    struct heap *heap = locks->threads->heap;
    uint64_t blocker = blocker_of(heap, thread);
    if (!is_lock(heap, blocker)) {
        bool on_condition = class_ancestor(heap_class_of(heap, blocker), condition);
        status->reason = on_condition ? REASON_CONDITION : REASON_PARK;
        return;
    }
    status->reason = REASON_JAVA_LOCK;
    status->lock_id = thread->lock_id = id_of(locks, blocker);
    status->lock_name = heap_describe(heap, blocker);
    status->lock_holder = lock_holder(locks->threads, blocker);
}
