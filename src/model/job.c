#include "model/job.h"

#include "base/shared.h"

const char *job_name(enum job_kind kind)
{
    static const char *const names[JOB_KIND_COUNT] = {
        [JOB_HEAP] = "heap census",
        [JOB_TASKS] = "list of tasks",
    };
    return names[kind];
}

bool job_order_covers(const struct job_order *order, pid_t pid)
{
    return order->ticket && (!order->pid || order->pid == pid);
}

void job_assign(struct job *job, const struct job *original)
{
    struct job copy = *original;
    shared_retain(copy.text);
    shared_retain(copy.result);
    job_clear(job);
    *job = copy;
}

void job_clear(struct job *job)
{
    shared_release(job->text);
    shared_release(job->result);
    *job = (struct job){0};
}
