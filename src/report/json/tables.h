/*
 * A quick way through the two tables that end a packed line: its stacks and its frames.
 *
 * They are most of a recording, and the same frames come in line after line. So each frame's text
 * is parsed only once, and the stacks' indexes never become JSON values. This accepts only what
 * pack.c writes; for anything else it gives up, and the general reader decides.
 */
#pragma once

#include "base/map.h"
#include "model/thread.h"

/* A zeroed one is empty. It forgets all when it is full. */
struct frame_cache {
    struct map items;
    size_t bytes;
};

void frame_cache_clear(struct frame_cache *cache);

/*
 * Adds references to the line's stacks, and returns the length of the text before the tables: if a
 * '}' after that completes an object, they were its last members. 0, with nothing added, gives up.
 */
size_t tables_read(struct frame_cache *cache, const char *line, size_t length, stack_list *stacks);
