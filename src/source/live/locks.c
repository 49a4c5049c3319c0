#include "source/live/locks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "model/analysis/locks.h"
#include "source/live/look.h"

#define LOCK_LIST_MAX (16 * 1024 * 1024)
#define SECOND_READING_DELAY (5 * MILLISECOND)

void file_locks_deinit(struct file_locks *locks)
{
    array_free(&locks->lines);
}

/* Keeps only the locks that have waiters, each followed by those. */
static void load_file_locks(struct file_locks *locks)
{
    locks->loaded = true;
    struct error ignored;
    AUTO_FREE char *text = file_read(AT_FDCWD, "/proc/locks", LOCK_LIST_MAX, NULL, &ignored);
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        struct file_lock lock;
        if (!parse_file_lock(line, &lock))
            continue;
        if (!lock.waiting && locks->lines.count && !array_last(&locks->lines)->waiting)
            locks->lines.count--;
        array_push(&locks->lines, lock);
    }
}

/*
 * The lock that this process waits for on that inode. Before Linux 5.14 the inode is not known, and
 * to stat the file could hang, so the answer must then be the only one.
 */
static const struct file_lock *find_held(const struct file_locks *locks, pid_t pid, int64_t inode)
{
    const struct file_lock *held = NULL;
    const struct file_lock *found = NULL;
    array_each (line, &locks->lines) {
        if (!line->waiting)
            held = line;
        bool ours = inode < 0
                        ? line->pid == pid
                        : line->inode == (uint64_t)inode && (line->pid == pid || line->pid < 0);
        if (!line->waiting || !ours)
            continue;
        if (found && found != held && inode < 0)
            return NULL;
        found = held;
    }
    return found;
}

static const char *name_of_process(pid_t pid)
{
    struct error ignored;
    AUTO_FREE char *path = text_format("/proc/%d/comm", pid);
    AUTO_FREE char *name = file_read(AT_FDCWD, path, 256, NULL, &ignored);
    return name ? label_from(text_trim(name)) : NULL;
}

static void complete_file_lock(struct subject *subject, struct tracker *tracker,
                               struct file_locks *locks)
{
    struct wait *lock = &tracker->lock;
    int fd = tracker->seen.has_rest ? syscall_locked_file(&tracker->seen.call) : -1;
    AUTO_FREE char *link = text_format("fd/%d", fd);
    AUTO_FREE char *info_path = text_format("fdinfo/%d", fd);
    AUTO_FREE char *info = process_read_file(&subject->process, info_path, NULL);
    char path[PATH_MAX];
    bool named = process_read_link(&subject->process, link, path, sizeof path);
    shared_replace(&lock->name, label_from(named ? path : "a file"));

    if (!locks->loaded)
        load_file_locks(locks);
    int64_t inode = info ? parse_field(info, "ino:") : -1;
    const struct file_lock *held = find_held(locks, subject->process.pid, inode);
    lock->id = held ? held->inode : (uint64_t)MAX(inode, 0);
    lock->peer.pid = held ? MAX(held->pid, 0) : 0;
    shared_replace(&lock->peer.name, name_of_process(lock->peer.pid));
}

void locks_complete(struct subject *subject, struct tracker *tracker, struct file_locks *locks)
{
    struct wait *lock = &tracker->lock;
    if (lock->reason == REASON_FILE_LOCK && lock->current)
        complete_file_lock(subject, tracker, locks);
    if (!lock->name && subject->space &&
        (lock->reason == REASON_MUTEX || lock->reason == REASON_RWLOCK))
        lock->name = address_space_variable(subject->space, lock->id);
    if (!lock->name && lock->id)
        lock->name = label_format("0x%" PRIx64, lock->id);
}

/* The first reading took each thread at another instant. A wait that began anew is not the same. */
static bool still_waits(struct subject *subject, const struct thread *first)
{
    struct tracker *tracker = census_find(&subject->census, first->tid);
    if (!tracker || !look_at(subject, tracker))
        return false;
    look_at_lock(subject, tracker);
    const struct wait *second = &tracker->lock;
    return second->current && second->reason == first->lock.reason &&
           second->peer.tid == first->lock.peer.tid && second->since_ms == first->lock.since_ms;
}

void locks_find_deadlocks(struct subject *subject, struct interval *interval)
{
    cycle_list suspects = lock_cycles(interval);
    if (suspects.count)
        clock_poll_until(NULL, 0, clock_now() + SECOND_READING_DELAY);
    array_each (cycle, &suspects) {
        bool confirmed = true;
        array_each (tid, cycle)
            confirmed = confirmed && still_waits(subject, interval_find(interval, *tid));
        if (confirmed) {
            array_push(&interval->deadlocks, *cycle);
            *cycle = (tid_list){0};
        }
    }
    cycle_list_free(&suspects);
}
