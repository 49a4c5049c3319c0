/* Native stacks: libunwind over a copy of the stack, with names from the target's own files. */
#pragma once

#include "model/stack.h"
#include "target/capture.h"

struct unwinder;

enum unwind_end {
    UNWIND_ROOT,         /* reached the thread's first frame */
    UNWIND_FOREIGN_CODE, /* reached code that no file backs, such as a JIT compiler's */
    UNWIND_CUT,          /* could not go on; the builder has the reason */
};

/*
 * Adds native frames to `builder`, from `registers` outwards.
 *
 * On UNWIND_FOREIGN_CODE `registers` are those of the foreign frame: pc and sp, and others as far
 * as they are known. That frame is not added and the stack is not marked, so that a walker who
 * knows the code can go on. If pc is foreign from the start, nothing changes.
 */
enum unwind_end unwinder_walk(struct unwinder *unwinder, const struct capture *capture,
                              struct registers *registers, struct stack_builder *builder);
