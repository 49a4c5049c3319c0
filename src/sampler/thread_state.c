#include "sampler/thread_state.h"

struct thread_state *thread_state_create(const struct process *process, pid_t tid)
{
    struct thread_state *thread = NEW(struct thread_state);
    task_init(&thread->task, process, tid);
    return thread;
}

void thread_state_destroy(struct thread_state *thread)
{
    on_cpu_state_deinit(&thread->on_cpu);
    off_cpu_state_deinit(&thread->off_cpu);
    wait_details_deinit(&thread->details);
    wait_state_deinit(&thread->wait);
    identity_deinit(&thread->identity);
    record_state_deinit(&thread->record);
    task_deinit(&thread->task);
    free(thread);
}
