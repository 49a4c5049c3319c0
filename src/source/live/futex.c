#include "source/live/futex.h"

#include <linux/futex.h>

#include "base/text.h"

#define CALLERS_MAX 8

/* Offsets in glibc's pthread_mutex_t and pthread_rwlock_t. */
#define MUTEX_OWNER 8
#define RWLOCK_PHASE_WORD 8
#define RWLOCK_WRITERS_WORD 12
#define RWLOCK_WRITER 24

#define CONTENDED 2 /* in a lock word, to glibc and to Rust */
#define RUST_WRITE_LOCKED 0x3fffffffU

/* The innermost frame that matches decides: a condition's waiter also takes its mutex again. */
static const struct {
    const char *function;
    enum reason reason;
} callers[] = {
    {"*lll_lock_wait*", REASON_MUTEX},
    {"*pthread_mutex_*lock*", REASON_MUTEX},
    {"*pthread_rwlock_*lock*", REASON_RWLOCK},
    {"*pthread_cond_*wait*", REASON_CONDITION},
    {"*pthread_barrier_wait", REASON_CONDITION},
    {"*pthread_once*", REASON_CONDITION},
    {"*pthread_*join*", REASON_JOIN},
    {"*sem_*wait*", REASON_CONDITION},
    {"*Mutex*::lock_contended", REASON_MUTEX},
    {"*RwLock*::*_contended", REASON_RWLOCK},
    {"*Condvar*::wait*", REASON_CONDITION},
    {"parking_lot::raw_mutex::*lock_slow", REASON_MUTEX},
    {"parking_lot::raw_rwlock::*_slow", REASON_RWLOCK},
    {"absl::*Mutex::LockSlow*", REASON_MUTEX},
    {"std::thread::*park*", REASON_PARK},
};

static unsigned command_of(const struct futex_wait *futex)
{
    return futex->operation & (unsigned)FUTEX_CMD_MASK;
}

/* As glibc's condition variables, semaphores and rwlocks wait; musl, Go and Rust do not. */
static bool waits_like_glibc(const struct futex_wait *futex)
{
    return command_of(futex) == FUTEX_WAIT_BITSET && (futex->operation & FUTEX_CLOCK_REALTIME);
}

static bool word_holds_owner(const struct futex_wait *futex)
{
    bool robust = command_of(futex) == FUTEX_WAIT && !(futex->operation & FUTEX_PRIVATE_FLAG) &&
                  (futex->value & FUTEX_WAITERS) && (futex->value & FUTEX_TID_MASK);
    return robust || command_of(futex) == FUTEX_LOCK_PI || command_of(futex) == FUTEX_LOCK_PI2;
}

bool futex_is_plain_wait(const struct futex_wait *futex)
{
    return waits_like_glibc(futex) && futex->value == 0;
}

static enum reason reason_by_caller(const struct stack *stack)
{
    for (size_t depth = 0; stack && depth < MIN(stack->depth, CALLERS_MAX); depth++)
        for (size_t i = 0; i < COUNT_OF(callers); i++)
            if (text_matches(callers[i].function, stack->frames[depth]->name))
                return callers[i].reason;
    return REASON_UNKNOWN;
}

/* musl's condition variables wait just as glibc's mutexes do. */
static bool is_in_other_libc(const struct stack *stack)
{
    const char *module = stack && stack->depth ? stack->frames[0]->module : NULL;
    return module && stack->truncated && !text_starts_with(module, "libc.so.6") &&
           !text_starts_with(module, "libpthread");
}

static enum reason reason_by_call(const struct futex_wait *futex, const struct stack *stack)
{
    if (word_holds_owner(futex))
        return REASON_MUTEX;
    if (command_of(futex) == FUTEX_WAIT && futex->value == CONTENDED)
        return is_in_other_libc(stack) ? REASON_FUTEX : REASON_MUTEX;
    if (waits_like_glibc(futex) && (futex->value == CONTENDED || futex->value == CONTENDED + 1))
        return REASON_RWLOCK;
    if (waits_like_glibc(futex))
        return futex->operation & FUTEX_PRIVATE_FLAG || !futex->value ? REASON_CONDITION
                                                                      : REASON_JOIN;
    bool rust_reader =
        futex->value >> 30 == 1 && (futex->value & RUST_WRITE_LOCKED) == RUST_WRITE_LOCKED;
    return rust_reader ? REASON_RWLOCK : REASON_FUTEX;
}

enum reason futex_reason(const struct futex_wait *futex, const struct stack *stack)
{
    enum reason reason = reason_by_caller(stack);
    return reason != REASON_UNKNOWN ? reason : reason_by_call(futex, stack);
}

/* Rust's locks are told by their call, which is a bitset wait on the monotonic clock. */
static bool is_glibc_lock(const struct futex_wait *futex)
{
    return command_of(futex) != FUTEX_WAIT_BITSET || waits_like_glibc(futex);
}

uint64_t futex_lock_address(const struct futex_wait *futex, enum reason reason)
{
    if (reason != REASON_RWLOCK || !is_glibc_lock(futex))
        return futex->address;
    return futex->address - (futex->address % 8 ? RWLOCK_WRITERS_WORD : RWLOCK_PHASE_WORD);
}

pid_t futex_lock_holder(const struct futex_wait *futex, enum reason reason,
                        const struct memory *memory)
{
    uint64_t offset = reason == REASON_RWLOCK ? RWLOCK_WRITER : MUTEX_OWNER;
    uint32_t word;
    if (word_holds_owner(futex))
        return memory_read(memory, futex->address, &word, sizeof word)
                   ? (pid_t)(word & FUTEX_TID_MASK)
                   : 0;
    return is_glibc_lock(futex) && memory_read(memory, futex_lock_address(futex, reason) + offset,
                                               &word, sizeof word)
               ? (pid_t)word
               : 0;
}
