#include "model/analysis/doing.h"

#include "base/map.h"
#include "base/text.h"
#include "model/analysis/format.h"
#include "model/analysis/locks.h"

/* All of these lists hold prefixes. */
static const char *const system_modules[] = {
    "libc.so", "libc-", "libpthread", "libstdc++", "libc++", "ld-", "[vdso]", "linux-vdso",
};

/* What lies above a Java frame in these is how the JDK does its bidding. */
static const char *const jdk_modules[] = {"libjvm.", "libjava.", "libnio.", "libnet."};

static const char *const native_plumbing[] = {
    /* libc, linked statically */
    "__",
    "_start",
    "clock_nanosleep",
    "epoll_wait",
    "epoll_pwait",
    "futex_",
    "lll_",
    "nanosleep",
    "pthread_",
    "sem_wait",
    "syscall",
    /* C++, Rust and Go */
    "std::__",
    "std::condition_variable::",
    "std::lock_guard<",
    "std::mutex::",
    "std::unique_lock<",
    "std::this_thread::",
    "void std::this_thread::",
    "std::sync::",
    "std::sys::",
    "std::sys_common::",
    "std::thread::park",
    "std::thread::sleep",
    "runtime.futex",
    "runtime.notesleep",
    "runtime.usleep",
    /* HotSpot's own threads */
    "Monitor::IWait",
    "Monitor::wait",
    "MonitorLocker::wait",
    "Parker::park",
    "PlatformEvent::park",
    "PlatformMonitor::wait",
    "PosixSemaphore::",
    "os::PlatformEvent::park",
    "os::PlatformMonitor::wait",
    "os::naked_",
};

static const char *const java_plumbing[] = {
    "java.io.BufferedInputStream.",
    "java.io.FileInputStream.read",
    "java.lang.Object.wait",
    "java.lang.Thread.join",
    "java.lang.Thread.sleep",
    "java.lang.ref.ReferenceQueue.",
    "java.net.PlainSocketImpl.",
    "java.net.Socket",
    "java.util.concurrent.ArrayBlockingQueue.",
    "java.util.concurrent.CountDownLatch.await",
    "java.util.concurrent.DelayQueue.",
    "java.util.concurrent.ForkJoinPool.managedBlock",
    "java.util.concurrent.ForkJoinPool.unmanagedBlock",
    "java.util.concurrent.LinkedBlocking",
    "java.util.concurrent.LinkedTransferQueue",
    "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue.",
    "java.util.concurrent.Semaphore",
    "java.util.concurrent.SynchronousQueue",
    "java.util.concurrent.TimeUnit.",
    "java.util.concurrent.locks.",
    "jdk.internal.misc.Unsafe.park",
    "sun.misc.Unsafe.park",
    "sun.nio.ch.",
};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (*text == *prefixes[i] && text_starts_with(text, prefixes[i]))
            return true;
    return false;
}

#define IS_AMONG(text, prefixes) starts_with_any(text, prefixes, COUNT_OF(prefixes))

/* From the least telling to the most. */
enum interest {
    KERNEL,
    PLUMBING,
    NAMELESS,
    TELLING,
};

static enum interest interest_of(const struct frame *frame, bool in_java_thread)
{
    if (frame->kind == FRAME_KERNEL)
        return KERNEL;
    if (frame->kind == FRAME_JAVA)
        return IS_AMONG(frame->name, java_plumbing) ? PLUMBING : TELLING;
    if (IS_AMONG(frame->module, system_modules) || IS_AMONG(frame->name, native_plumbing) ||
        (in_java_thread && IS_AMONG(frame->module, jdk_modules)))
        return PLUMBING;
    return frame_has_symbol(frame) ? TELLING : NAMELESS;
}

bool stack_has_java(const struct stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->frames[i]->kind == FRAME_JAVA)
            return true;
    return false;
}

const struct frame *stack_telling_frame(const struct stack *stack)
{
    bool java = stack_has_java(stack);
    const struct frame *best = NULL;
    enum interest highest = KERNEL;
    for (size_t i = 0; i < stack->depth && highest != TELLING; i++) {
        enum interest interest = interest_of(stack->frames[i], java);
        if (!best || interest > highest) {
            best = stack->frames[i];
            highest = interest;
        }
    }
    return best;
}

const struct frame *thread_telling_frame(const struct thread *thread)
{
    struct map votes = {0};
    const struct frame *best = NULL;
    uintptr_t most = 0;
    array_each (stack, &thread->snapshots) {
        const struct frame *frame = stack_telling_frame(*stack);
        if (!frame)
            continue;
        uintptr_t count = (uintptr_t)map_get(&votes, (uintptr_t)frame->name) + 1;
        map_put(&votes, (uintptr_t)frame->name, (void *)count);
        if (count > most) {
            best = frame;
            most = count;
        }
    }
    map_clear(&votes, NULL);
    return best;
}

/* What the thread was at when its snapshots were taken; without any, what it did most. */
static enum reason reason_to_show(const struct interval *interval, const struct thread *thread)
{
    if (thread->snapshots.count == 0) {
        if (thread->cpu + thread->queue >= 50)
            return REASON_RUNNING;
        return thread->reason == REASON_RUNNING ? thread->off_reason : thread->reason;
    }
    if (!thread->sampled)
        return thread->reason;
    if (interval->type != TYPE_BLOCK && interval->type != TYPE_WAIT)
        return REASON_RUNNING;
    bool block = interval->type == TYPE_BLOCK;
    if (reason_is_block(thread->off_reason) == block)
        return thread->off_reason;
    return reason_is_block(thread->reason) == block ? thread->reason : REASON_UNKNOWN;
}

static char *reason_and_frame(enum reason reason, const struct frame *frame)
{
    if (!frame)
        return text_copy(reason == REASON_UNKNOWN ? "-" : reason_name(reason));
    AUTO_FREE char *function = format_frame_briefly(frame);
    if (reason == REASON_RUNNING || reason == REASON_UNKNOWN)
        return text_copy(function);
    return text_format("%s in %s", reason_name(reason), function);
}

static char *lock_and_holder(const struct interval *interval, const struct thread *thread)
{
    const struct wait *lock = &thread->lock;
    if (thread_is_deadlocked(interval, thread->tid))
        return text_format("deadlock with %d", lock->peer.tid);
    if (lock->peer.tid)
        return text_format("lock held by %d", lock->peer.tid);
    if (lock->peer.pid)
        return text_format("file locked by pid %d", lock->peer.pid);
    return reason_and_frame(lock->reason, thread_telling_frame(thread));
}

char *thread_doing(const struct interval *interval, const struct thread *thread)
{
    if (thread->lock.current && !(thread->cpu > thread->block)) {
        AUTO_FREE char *lock = lock_and_holder(interval, thread);
        if (!thread->lock.since_ms)
            return text_copy(lock);
        return text_format("%s, %s", lock, format_wait_age(interval, &thread->lock).text);
    }
    AUTO_FREE char *doing =
        reason_and_frame(reason_to_show(interval, thread), thread_telling_frame(thread));
    if (!thread->stuck)
        return text_copy(doing);
    return text_format("stuck %s: %s", format_last_ran(interval, thread).text, doing);
}
