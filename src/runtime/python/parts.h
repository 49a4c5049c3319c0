/*
 * What the files of this folder share: one Python process, and their parts of the runtime's hooks.
 */
#pragma once

#include "runtime/python/frames.h"
#include "runtime/python/interpreter.h"
#include "runtime/python/threads.h"

struct python {
    struct runtime runtime;
    struct runtime_target target;
    struct py_objects objects;
    struct py_roots roots;
    struct py_threads threads;
    struct py_frames frames;
    struct map histories; /* of threads that ran lately, by id: see stacks.c */
};

static inline struct python *python_of(struct runtime *runtime)
{
    return (struct python *)runtime;
}

/* gil.c. Each interpreter may have its own GIL, so these take a thread that uses it. */

/* The GIL's address, if a wait on `futex` is a wait for it; else 0. */
uint64_t py_gil_awaited(struct python *python, const struct py_thread *thread,
                        const struct futex_wait *futex);

/* NULL while it is free, as it always is in a free-threaded Python. */
const struct py_thread *py_gil_holder(struct python *python, const struct py_thread *thread);

/* waits.c */
bool py_status(struct runtime *runtime, pid_t tid, const struct syscall_info *call,
               struct thread_status *status);

/* stacks.c */
void py_note_running(struct runtime *runtime, pid_t tid, int64_t now);
bool py_walk(struct runtime *runtime, pid_t tid, const struct capture *capture,
             struct stack_builder *builder);
void py_forget_histories(struct python *python, int64_t older_than);
