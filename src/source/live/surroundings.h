/* What a process has to run on: its CPUs, and the limit of its control group. */
#pragma once

#include "model/interval.h"
#include "target/cgroup.h"

/* A zeroed one is ready. */
struct surroundings {
    char *limit_folder;
    struct cgroup_limit last;
    int64_t search_again_at;
};

void surroundings_deinit(struct surroundings *surroundings);

/* Sets `cpus`, `quota`, and `throttled` for the time since the previous call. */
void surroundings_read(struct surroundings *surroundings, const struct process *process,
                       struct system_figures *system);
