#include "sampler/waits/peer_processes.h"

#include "base/clock.h"
#include "sampler/reasons/call.h"
#include "sampler/reasons/futex.h"
#include "sampler/target.h"
#include "target/process_names.h"

/* When another process's wait began is not known, so a recent answer is taken to hold for it. */
#define PEER_ANSWER_AGE_MAX (3 * SECOND)

int64_t peer_process_progress(pid_t pid)
{
    char text[80];
    struct counters counters;
    bool known = process_file_read(pid, "schedstat", text, sizeof text) > 0 &&
                 parse_schedstat(text, &counters);
    return known ? counters.cpu + counters.slices : -1;
}

/* Without its stack, only the shape of the word can tell a lock. */
static struct wait futex_wait_of(const struct process *process, const struct futex_wait *futex)
{
    static const struct stack no_frames;
    const struct memory *memory = &process->live.memory;
    struct wait wait = futex_describe(futex, futex_use_of(futex, &no_frames, memory), memory);
    wait.peer = (struct wait_peer){0};
    return wait;
}

static void read_only_thread(struct target *target, struct task *task, struct peer_process *peer)
{
    struct task_stat stat;
    struct syscall_info call;
    struct futex_wait futex;
    int64_t progress = peer_process_progress(peer->pid);
    if (!task_stat(task, &stat) || stat.state == 'Z')
        return;
    enum syscall_result result = stat.state == 'R' ? SYSCALL_RUNNING : task_syscall(task, &call);
    peer->denied = result == SYSCALL_DENIED;
    peer->reason = result == SYSCALL_RUNNING                ? REASON_RUNNING
                   : stat.state == 'T' || stat.state == 't' ? REASON_STOPPED
                   : stat.state == 'D'                      ? REASON_DISK
                                       : call_reason(task, peer->denied ? NULL : &call);
    if (result != SYSCALL_FOUND || peer->reason == REASON_STOPPED)
        return;
    if (syscall_futex(&call, &futex)) {
        peer->wait = futex_wait_of(task->process, &futex);
        peer->reason = peer->wait.reason;
        return;
    }
    struct call_object object;
    call_object_read(task, &call, &object);
    peer->wait = (struct wait){.kind = WAIT_OTHER, .reason = peer->reason, .current = true};
    if (peer_process_progress(peer->pid) == progress)
        peer_cache_describe(target->peers, peer->pid, &object,
                            target->threads.period_start - PEER_ANSWER_AGE_MAX, &peer->wait);
    call_object_clear(&object);
}

static bool read_process(struct target *target, pid_t pid, struct peer_process *peer)
{
    struct process process;
    struct error error;
    *peer = (struct peer_process){.pid = pid};
    if (!process_open(&process, pid, &error)) {
        if (error.kind == ERROR_GONE)
            peer_cache_forget_process(target->peers, pid);
        return false;
    }
    peer->title = process_title(pid);
    peer->threads = (unsigned)process_thread_count(&process);
    struct task task;
    task_init(&task, &process, pid);
    if (peer->threads == 1)
        read_only_thread(target, &task, peer);
    task_deinit(&task);
    process_close(&process);
    return true;
}

void peer_processes_follow(struct target *target, const struct wait *wait,
                           struct interval *interval)
{
    pid_t pid = wait->peer.state == PEER_LOST_IN_FORK ? 0 : wait->peer.pid;
    struct peer_process peer;
    for (int depth = 0; depth < PEER_DEPTH_MAX; depth++) {
        if (!pid || pid == interval->pid || interval->peers.count == PEER_PROCESSES_MAX ||
            interval_find_peer(interval, pid) || !read_process(target, pid, &peer))
            return;
        array_push(&interval->peers, peer);
        pid = peer.wait.peer.pid;
    }
}

void peer_processes_reset(struct interval *interval)
{
    array_each (peer, &interval->peers) {
        shared_release(peer->title);
        wait_clear(&peer->wait);
    }
    interval->peers.count = 0;
}
