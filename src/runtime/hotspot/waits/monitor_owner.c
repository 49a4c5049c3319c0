#include "runtime/hotspot/waits/monitor_owner.h"

#include <inttypes.h>

#include "runtime/hotspot/unexported.h"

#define LOCK_STACK_MAX 64

/* A search costs a read for each thread, and finds none if the owner is an unmounted one. */
#define FAILED_SEARCHES_MAX 3

struct search {
    uint64_t owner;   /* the JavaThread that it last found */
    uint64_t missing; /* the claim that it last found no thread for */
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

void monitor_owners_forget(struct monitor_owners *owners)
{
    map_clear(&owners->searches, free);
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

static struct java_thread *search(struct monitor_owners *owners, uint64_t monitor,
                                  struct claim claim)
{
    struct search *search = map_get(&owners->searches, monitor);
    if (!search) {
        search = NEW(struct search);
        map_put(&owners->searches, monitor, search);
    }
    struct java_thread *owner = map_get(&owners->threads->by_address, search->owner);
    if (owner && fits(owners->threads->heap, owner, claim))
        return owner;
    if (search->failures >= FAILED_SEARCHES_MAX)
        return NULL;
    owner = search_all(owners->threads, claim);
    search->missing = owner ? 0 : claim.value;
    search->owner = owner ? owner->address : 0;
    search->failures = owner ? 0 : search->failures + 1;
    return owner;
}

static struct java_thread *find_owner(struct monitor_owners *owners, uint64_t monitor,
                                      uint64_t object, uint64_t owner)
{
    struct vm *vm = owners->threads->heap->vm;
    if (owner == vm->at.anonymous_owner) {
        uint64_t record = peek64(&vm->reader, monitor + vm->at.monitor_stack_locker);
        return search(owners, monitor,
                      record ? (struct claim){BY_STACK_ADDRESS, record}
                             : (struct claim){BY_LOCK_STACK, object});
    }
    if (has(vm->at.thread_owner_id))
        return search(owners, monitor, (struct claim){BY_THREAD_ID, owner});
    struct java_thread *thread = map_get(&owners->threads->by_address, owner);
    return thread ? thread : search(owners, monitor, (struct claim){BY_STACK_ADDRESS, owner});
}

/*
 * From JDK 24 a virtual thread takes its monitors along when it leaves its carrier. The monitor has
 * its id, or if it took the object before anyone contended for that, only says that it is owned.
 */
static bool is_unmounted(struct monitor_owners *owners, uint64_t monitor, uint64_t object,
                         uint64_t owner)
{
    struct vm *vm = owners->threads->heap->vm;
    const struct search *search = map_get(&owners->searches, monitor);
    if (!has(vm->at.thread_owner_id) || !search || !search->missing)
        return false;
    reader_forget(&vm->reader);
    bool on_no_thread = owner == vm->at.anonymous_owner
                            ? search->missing == object && !vm_is_collecting(vm)
                            : search->missing == owner && owner >= FIRST_THREAD_ID;
    return on_no_thread && threads_are_current(owners->threads) &&
           peek64(&vm->reader, monitor + vm->at.monitor_owner) == owner;
}

struct wait_peer monitor_owner(struct monitor_owners *owners, uint64_t monitor, uint64_t object)
{
    struct vm *vm = owners->threads->heap->vm;
    uint64_t owner = peek64(&vm->reader, monitor + vm->at.monitor_owner);
    const struct java_thread *thread = owner ? find_owner(owners, monitor, object, owner) : NULL;
    if (thread || !is_unmounted(owners, monitor, object, owner))
        return (struct wait_peer){.tid = thread ? thread->tid : 0};
    const char *name = owner >= FIRST_THREAD_ID ? label_format("#%" PRIu64, owner) : NULL;
    return (struct wait_peer){.name = name, .state = PEER_UNMOUNTED};
}
