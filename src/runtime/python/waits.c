/*
 * What a thread that sleeps on a futex waits for: the GIL, a lock, a condition or another thread.
 */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "runtime/python/parts.h"

/* Of the waiter's C stack, in which some frame between the futex and acquire() has the lock. */
#define STACK_WORDS_SEARCHED 192
#define LOWEST_ADDRESS 65536

/*
 * `threading` builds all its waits from plain locks. Only the function tells them from contention.
 */
static const struct {
    const char *function;
    enum reason reason;
} threading_waits[] = {
    {"wait", REASON_CONDITION}, /* under Queue, Event, Semaphore, Barrier and Future too */
    {"join", REASON_JOIN},
    {"_wait_for_tstate_lock", REASON_JOIN},
    {"_shutdown", REASON_JOIN},
};

static enum reason threading_reason(const struct frame *top)
{
    if (!top || !top->module || strcmp(top->module, "threading") != 0)
        return REASON_UNKNOWN;
    const char *dot = strrchr(top->name, '.');
    for (size_t i = 0; i < COUNT_OF(threading_waits); i++)
        if (strcmp(dot ? dot + 1 : top->name, threading_waits[i].function) == 0)
            return threading_waits[i].reason;
    return REASON_UNKNOWN;
}

/* `self`, in a method. */
static uint64_t first_local(struct py_objects *objects, uint64_t frame)
{
    return py_untagged(peek64(&objects->reader, frame + objects->layout.frame_locals));
}

static bool is_rlock(struct py_objects *objects, uint64_t object)
{
    return py_is_a(objects, object, "_thread.RLock");
}

static bool is_lock(struct py_objects *objects, uint64_t object)
{
    return py_is_a(objects, object, "_thread.lock") || is_rlock(objects, object);
}

/* Older locks point at a semaphore, which is the futex. Nothing points back, so this searches. */
static uint64_t lock_of_semaphore(struct python *python, uint64_t semaphore, uint64_t sp)
{
    const struct memory *memory = python->target.memory;
    uint64_t header = python->objects.layout.header;
    uint64_t words[STACK_WORDS_SEARCHED];
    uint64_t pointees[STACK_WORDS_SEARCHED];
    struct memory_span spans[STACK_WORDS_SEARCHED];
    size_t word_count = memory->read(memory, sp, words, sizeof words) / WORD;
    size_t count = 0;
    for (size_t i = 0; i < word_count; i++) {
        if (words[i] >= LOWEST_ADDRESS && words[i] % WORD == 0) {
            spans[count] = (struct memory_span){words[i] + header, &pointees[count], WORD, false};
            count++;
        }
    }
    memory_gather(memory, spans, count);
    for (size_t i = 0; i < count; i++)
        if (spans[i].read && pointees[i] == semaphore &&
            is_lock(&python->objects, spans[i].address - header))
            return spans[i].address - header;
    return 0;
}

/* The Lock or RLock that a thread sleeps on, or 0. */
static uint64_t find_lock(struct python *python, uint64_t futex, uint64_t sp)
{
    /*
     * From 3.13 a waiter may park on a semaphore of its own, after the address that it waits for.
     */
    struct py_objects *objects = &python->objects;
    if (objects->layout.minor >= 13) {
        uint64_t parked_on = peek64(&objects->reader, futex - WORD) - objects->layout.header;
        if (futex > sp && is_lock(objects, parked_on))
            return parked_on;
    }
    return lock_of_semaphore(python, futex, sp);
}

/* The ident of the thread that has it, which only an RLock records; or 0. */
static uint64_t lock_owner(struct py_objects *objects, uint64_t lock)
{
    uint64_t owner = lock + objects->layout.header + WORD;
    return is_rlock(objects, lock) ? peek64(&objects->reader, owner) : 0;
}

static pid_t tid_of(const struct python *python, uint64_t ident)
{
    const struct py_thread *thread = ident ? py_thread_by_pthread(&python->threads, ident) : NULL;
    return thread ? thread->tid : 0;
}

static struct wait wait_in_threading(struct python *python, enum reason reason, uint64_t frame)
{
    struct py_objects *objects = &python->objects;
    uint64_t self = first_local(objects, frame);
    if (reason == REASON_CONDITION)
        return (struct wait){.kind = WAIT_CONDITION, .reason = reason, .id = self};
    uint64_t ident = py_integer(objects, py_attribute(objects, self, "_ident"));
    return (struct wait){
        .kind = WAIT_THREAD, .reason = reason, .id = ident, .peer.tid = tid_of(python, ident)};
}

/* A lock has no name, but the function that wants it mostly has it in a global or in `self`. */
static const char *name_lock(struct py_objects *objects, uint64_t lock, const struct frame *top,
                             uint64_t frame)
{
    char key[PY_NAME_SIZE];
    if (top) {
        struct py_dict globals =
            py_dict_open(objects, peek64(&objects->reader, frame + objects->layout.frame_globals));
        if (py_dict_key_of(objects, &globals, lock, key))
            return top->module ? label_format("%s.%s", top->module, key) : label_from(key);

        uint64_t self = first_local(objects, frame);
        struct py_dict attributes = py_attributes(objects, self);
        char class[PY_NAME_SIZE];
        py_type_name(objects, py_type_of(objects, self), class);
        if (py_dict_key_of(objects, &attributes, lock, key))
            return label_format("%s.%s", class, key);
    }
    return label_format("%s@0x%" PRIx64, is_rlock(objects, lock) ? "RLock" : "Lock", lock);
}

/* This may list the threads anew, since an owner that has just started would seem to have ended. */
static struct wait_peer holder_of(struct python *python, uint64_t lock, pid_t waiter)
{
    uint64_t owner = lock_owner(&python->objects, lock);
    if (owner && !tid_of(python, owner)) {
        py_threads_refresh(&python->threads);
        py_thread_by_tid(&python->threads, waiter);
        if (!py_thread_by_pthread(&python->threads, owner) &&
            lock_owner(&python->objects, lock) == owner)
            return (struct wait_peer){.state = PEER_ENDED};
    }
    return (struct wait_peer){.tid = tid_of(python, owner)};
}

static struct wait classify(struct python *python, const struct py_thread *thread,
                            const struct futex_wait *futex, uint64_t sp)
{
    uint64_t frame;
    const struct frame *top = py_top_frame(&python->frames, thread->state, &frame);
    enum reason reason = threading_reason(top);
    if (reason != REASON_UNKNOWN)
        return wait_in_threading(python, reason, frame);
    uint64_t lock = find_lock(python, futex->address, sp);
    if (!lock)
        return (struct wait){0};
    struct wait wait = {.kind = WAIT_LOCK, .reason = REASON_MUTEX, .id = lock};
    wait.name = name_lock(&python->objects, lock, top, frame);
    wait.peer = holder_of(python, lock, thread->tid);
    return wait;
}

bool py_status(struct runtime *runtime, pid_t tid, const struct syscall_info *call,
               struct thread_status *status)
{
    struct python *python = python_of(runtime);
    struct futex_wait futex;
    if (!call || !syscall_futex(call, &futex))
        return false;
    const struct py_thread *thread = py_thread_by_tid(&python->threads, tid);
    if (!thread)
        return false;

    uint64_t gil = py_gil_awaited(python, thread, &futex);
    if (gil) { /* its futex times out every 5 ms, but only to ask the holder again */
        const struct py_thread *holder = py_gil_holder(python, thread);
        status->wait = (struct wait){.kind = WAIT_LOCK, .reason = REASON_GIL, .id = gil};
        status->wait.name = label_from("(Python)"); /* or it would be called by its address */
        status->wait.peer.tid = holder && holder != thread ? holder->tid : 0;
    } else {
        status->wait = classify(python, thread, &futex, call->sp);
        status->wait.timed = futex.timed;
    }
    status->reason = status->wait.reason;
    return true;
}
