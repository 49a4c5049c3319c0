#include "runtime/runtimes.h"

#include "runtime/go/go.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/perf_map/perf_map.h"
#include "runtime/python/python.h"

/* The most particular first, since a process gets only one. */
static const struct runtime_type *const runtime_types[] = {
    &hotspot_runtime, &go_runtime, &python_runtime, &perf_map_runtime, NULL,
};

struct runtime *runtime_open(const struct runtime_target *target, struct error *error)
{
    return runtime_open_better(target, NULL, error);
}

struct runtime *runtime_open_better(const struct runtime_target *target,
                                    const struct runtime *current, struct error *error)
{
    const struct runtime_type *end = current ? current->type : NULL;
    for (const struct runtime_type *const *type = runtime_types; *type != end; type++) {
        *error = (struct error){0};
        struct runtime *runtime = (*type)->open(target, error);
        if (runtime || error->kind != ERROR_GONE)
            return runtime;
    }
    error_set(error, ERROR_GONE, "process %d has no runtime that htt knows", target->process->pid);
    return NULL;
}

void runtime_close(struct runtime *runtime)
{
    if (runtime)
        runtime->type->close(runtime);
}

const char *runtime_name_process(const char *command, char *const *arguments)
{
    for (const struct runtime_type *const *type = runtime_types; *type; type++) {
        const char *name = (*type)->name_process ? (*type)->name_process(command, arguments) : NULL;
        if (name)
            return name;
    }
    return command;
}
