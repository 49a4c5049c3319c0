#include "sampler/reasons/call.h"

static const enum reason reasons_of_calls[CALL_KIND_COUNT] = {
    [CALL_OTHER] = REASON_SYSTEM_CALL, [CALL_FUTEX] = REASON_UNKNOWN,
    [CALL_SLEEP] = REASON_SLEEP,       [CALL_EPOLL] = REASON_EPOLL,
    [CALL_POLL] = REASON_POLL,         [CALL_READ] = REASON_READ,
    [CALL_WRITE] = REASON_WRITE,       [CALL_SOCKET] = REASON_SOCKET,
    [CALL_ACCEPT] = REASON_ACCEPT,     [CALL_ASYNC_IO] = REASON_ASYNC_IO,
    [CALL_SIGNAL] = REASON_SIGNAL,     [CALL_CHILD] = REASON_CHILD,
    [CALL_FLOCK] = REASON_FILE_LOCK,   [CALL_FCNTL] = REASON_SYSTEM_CALL,
};

enum reason call_reason(const struct task *task, const struct syscall_info *call)
{
    if (call && syscall_locked_file(call) >= 0)
        return REASON_FILE_LOCK;
    if (call && syscall_kind(call) != CALL_RESTARTED)
        return reasons_of_calls[syscall_kind(call)];
    enum call_kind kind;
    if (!task_wchan(task, &kind))
        return REASON_UNKNOWN;
    /* Only futexes, polls and sleeps are restarted, and a sleep then leaves no name in wchan. */
    return call && kind == CALL_OTHER ? REASON_SLEEP : reasons_of_calls[kind];
}
