/* Code objects, cached: the function, file and line that an instruction belongs to. */
#pragma once

#include "base/map.h"
#include "model/stack.h"
#include "runtime/python/objects.h"

/* A zeroed one is empty. */
struct py_codes {
    struct map by_address;
    size_t bytes;      /* of the line tables in it */
    int64_t filled_at; /* when it was last empty */
    int64_t now;
};

struct py_code;

void py_codes_deinit(struct py_codes *codes);

/* Call before each walk. What the cache has returned lasts until then. */
void py_codes_age(struct py_codes *codes, int64_t now);

/* NULL if no code object is there. */
struct py_code *py_code_at(struct py_codes *codes, struct py_objects *objects, uint64_t address);

/* Whether it is one of the interpreter's own, which Python's tracebacks leave out too. */
bool py_code_is_shim(const struct py_code *code);

/* The frame for the instruction `offset` bytes into it, or NULL if the code is not that long. */
const struct frame *py_code_frame(struct py_code *code, int64_t offset);
