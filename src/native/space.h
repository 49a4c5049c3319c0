/* The target's address space: its mappings, the modules in them, and caches over both. */
#pragma once

#include "native/module.h"

struct space;

/* `process` must outlive it. If its memory cannot be read, code comes from its files. */
struct space *space_create(const struct process *process, bool memory_readable);
void space_destroy(struct space *space);

/*
 * Call once an interval. Rereads the mappings if `code_changed`. In any case it lets an unknown
 * address cause that once more, and has each module checked again when it is next used.
 */
void space_refresh(struct space *space, bool code_changed);

/* From now on, takes lines only from modules that carry their own. Unpacking libc's takes 50 ms. */
void space_spare_debug_files(struct space *space);

const struct maps *space_maps(const struct space *space);

/* Changes whenever a module goes, and with it all that is known of its addresses. */
uint64_t space_generation(const struct space *space);

/* The executable mapping around `address`, or NULL. Valid until the next call on the space. */
const struct mapping *space_code_at(struct space *space, uint64_t address);

/* The module that spans `address`, or NULL. Valid until the next call that takes an address. */
struct module *space_module_at(struct space *space, uint64_t address);

/* Reads code and constants, which do not change, through a cache. */
bool space_read(struct space *space, uint64_t address, void *buffer, size_t size);

/* Adds the frames at `address`, which is in a module. False if the stack is full. */
bool space_add_frames(struct space *space, uint64_t address, bool with_lines,
                      struct stack_builder *builder);

/* As module_variable(). */
const char *space_variable(struct space *space, uint64_t address);
