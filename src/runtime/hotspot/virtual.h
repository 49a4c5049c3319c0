/* Virtual threads, whose frames lie above their carrier's, and partly in the heap. */
#pragma once

#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/walk.h"

/*
 * If a finished walk passed through a virtual thread, names it in `builder` and fills the walk's
 * gap. Where the frames in the heap cannot be trusted, it ends the walk at the gap and returns
 * false. `fresh`: no collection has run since the stack was copied.
 */
bool virtual_complete(struct walk *walk, const struct java_thread *carrier, bool fresh,
                      struct stack_builder *builder);
