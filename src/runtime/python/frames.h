/* A thread's Python frames, read from the heap while it rests or while it runs. */
#pragma once

#include "runtime/python/batch.h"
#include "runtime/python/code.h"

struct py_frames {
    struct py_objects *objects;
    struct py_codes codes;
    struct batch batch;
    struct reader batched;
};

/* What one read of a running thread passes on to the next. It starts zeroed. */
struct py_pace {
    uint64_t root; /* the address of the last stack's outermost frame */
    struct batch_plan plan;
};

void py_frames_init(struct py_frames *frames, struct py_objects *objects);
void py_frames_deinit(struct py_frames *frames);

/* `state` is the address of a PyThreadState. Each stack is a reference, or NULL if it has none. */

/* The address of the innermost frame, which may be one of the interpreter's own; or 0. */
uint64_t py_current_frame(struct reader *reader, const struct py_layout *layout, uint64_t state);

/* The innermost frame and its address, or NULL. It lasts until the next call on `frames`. */
const struct frame *py_top_frame(struct py_frames *frames, uint64_t state, uint64_t *address);

const struct stack *py_stack_at_rest(struct py_frames *frames, uint64_t state);

/*
 * Any one read of a running thread may mix two instants, so this takes several. The outer frames on
 * which they agree are certain, and the rest are marked approximate. NULL too if none agree.
 */
const struct stack *py_stack_running(struct py_frames *frames, uint64_t state,
                                     struct py_pace *pace);

/* Adds a frame, marked approximate unless it is `certain`. */
void py_push_frame(struct stack_builder *builder, const struct frame *frame, bool certain);
