#include "sampler/reasons/lock_layouts.h"

#include <errno.h>
#include <sys/param.h>

#define TID_MAX (4 * 1024 * 1024) /* PID_MAX_LIMIT */

/* The start of glibc's struct __pthread_mutex_s. */
struct glibc_mutex {
    uint32_t lock, count, owner, users, kind;
};

#define GLIBC_TYPE_MASK 3
#define GLIBC_RECURSIVE 1
#define GLIBC_KIND_BITS 0x3f3 /* the type, and the flags from robust to no-elision */

/* The start of its struct __pthread_rwlock_arch_t. */
struct glibc_rwlock {
    uint32_t readers, writers, phase_word, writers_word, unused[2], writer, shared;
};

#define GLIBC_WRITE_PHASE_OR_LOCKED 3 /* in `readers`, whenever anybody has to wait */

/* musl's mutex. Its rwlock and semaphore start at `word`, and end with a flag of 128 or 0. */
struct musl_words {
    uint32_t type, word, waiters, flag;
};

#define MUSL_HAS_WAITERS 0x80000000U
#define MUSL_WRITE_LOCKED 0x7fffffffU
#define MUSL_TYPE_MAX 15

#define ABSEIL_ALIGNMENT                                                                           \
    256 /* of a ThreadIdentity, which starts with the next waiter's address                        \
         */
#define ABSEIL_QUEUE_MAX 256

pid_t glibc_mutex_owner(const struct memory *memory, uint64_t word)
{
    struct glibc_mutex mutex;
    if (!memory_read(memory, word, &mutex, sizeof mutex))
        return 0;
    bool recursive = (mutex.kind & GLIBC_TYPE_MASK) == GLIBC_RECURSIVE;
    bool sound = mutex.lock != 0 && mutex.lock <= 2 && (mutex.count != 0) == recursive &&
                 mutex.owner <= TID_MAX && mutex.users != 0 && mutex.users <= TID_MAX &&
                 !(mutex.kind & ~(uint32_t)GLIBC_KIND_BITS);
    return sound ? (pid_t)mutex.owner : 0;
}

uint64_t glibc_rwlock_start(uint64_t word)
{
    return word - (word % 8 ? offsetof(struct glibc_rwlock, writers_word)
                            : offsetof(struct glibc_rwlock, phase_word));
}

bool glibc_is_rwlock(const struct memory *memory, uint64_t word, bool shared)
{
    struct glibc_rwlock lock;
    return memory_read(memory, glibc_rwlock_start(word), &lock, sizeof lock) &&
           (lock.readers & GLIBC_WRITE_PHASE_OR_LOCKED) && lock.phase_word <= 3 &&
           lock.writers_word <= 3 && !lock.unused[0] && !lock.unused[1] && lock.writer <= TID_MAX &&
           (lock.shared != 0) == shared;
}

pid_t glibc_rwlock_writer(const struct memory *memory, uint64_t start)
{
    struct glibc_rwlock lock;
    bool known = memory_read(memory, start, &lock, sizeof lock) && lock.writer <= TID_MAX;
    return known ? (pid_t)lock.writer : 0;
}

enum musl_lock musl_lock_at(const struct memory *memory, uint64_t word, uint32_t value)
{
    struct musl_words lock;
    uint32_t held = value & ~MUSL_HAS_WAITERS;
    if (!(value & MUSL_HAS_WAITERS) || held == 0 ||
        !memory_read(memory, word - sizeof lock.type, &lock, sizeof lock) || lock.waiters == 0 ||
        lock.waiters > TID_MAX || lock.flag != 0)
        return MUSL_NO_LOCK;
    bool may_be_mutex = word % 8 == sizeof lock.type && lock.type <= MUSL_TYPE_MAX;
    if (may_be_mutex && lock.type == 0 && held == EBUSY)
        return MUSL_PLAIN_MUTEX;
    if (may_be_mutex && lock.type != 0 && held <= TID_MAX)
        return MUSL_OWNED_MUTEX;
    return held == MUSL_WRITE_LOCKED || held <= TID_MAX ? MUSL_RWLOCK : MUSL_NO_LOCK;
}

uint64_t musl_mutex_start(uint64_t word)
{
    return word - offsetof(struct musl_words, word);
}

/* The waiters of one mutex form a ring, so its lowest member stands for it. */
uint64_t abseil_queue_id(const struct memory *memory, uint64_t word)
{
    uint64_t own = word - word % ABSEIL_ALIGNMENT;
    uint64_t lowest = own;
    uint64_t next = own;
    for (int i = 0; i < ABSEIL_QUEUE_MAX; i++) {
        if (!memory_read(memory, next, &next, sizeof next) || !next || next % ABSEIL_ALIGNMENT)
            break;
        if (next == own)
            return lowest;
        lowest = MIN(lowest, next);
    }
    return own;
}
