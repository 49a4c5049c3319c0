/* What the first bytes of an object say, read from a copy of them. For walker.c. */
#pragma once

#include <string.h>

#include "runtime/hotspot/census/class_table.h"
#include "runtime/hotspot/census/unexported.h"
#include "runtime/hotspot/unexported.h"

/* All that tells an object's class and size lies within so many bytes of its start. */
#define HEADER_SIZE 256

static inline uint32_t load32(const unsigned char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load64(const unsigned char *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t header_class_word(const struct vm *vm, const unsigned char *header)
{
    if (vm->compact_headers)
        return load64(header) >> vm->at.mark_class_shift % 64;
    return vm->compressed_classes ? load32(header + WORD) : load64(header + WORD);
}

/* The frames are followed by a bit for each place that could hold a reference. */
static inline uint64_t chunk_size(const struct vm *vm, int32_t shape, uint64_t stack_words)
{
    uint64_t bits = stack_words << vm->compressed_oops;
    return shape_instance_size(shape) + (stack_words + howmany(bits, 64)) * WORD;
}

/* In bytes; 0 if it makes no sense. */
static inline uint64_t header_object_size(const struct vm *vm, const struct class_entry *entry,
                                          const unsigned char *header)
{
    const struct object_class *class = entry->class;
    if (entry->fixed_size || class->sizing == SIZING_FIXED)
        return entry->fixed_size;
    if (class->size_offset > HEADER_SIZE - sizeof(uint32_t))
        return 0;
    uint64_t count = load32(header + class->size_offset);
    uint64_t size = count * WORD;
    if (class->sizing == SIZING_ARRAY)
        size = shape_header_size(class->shape) + (count << shape_element_shift(class->shape));
    else if (class->sizing == SIZING_CHUNK)
        size = chunk_size(vm, class->shape, count);
    return (size + vm->object_alignment - 1) & -(uint64_t)vm->object_alignment;
}

static inline bool header_is_forwarded(const unsigned char *header)
{
    return (load64(header) & MARK_MASK) == MARK_FORWARDED;
}

/* Whether it starts as an unlocked object does. A locked one's mark can be any pointer. */
static inline bool header_is_unlocked(const struct vm *vm, const unsigned char *header)
{
    uint64_t mark = load64(header);
    if ((mark & MARK_MASK) != MARK_UNLOCKED)
        return false;
    if (vm->compact_headers)
        return !(mark & MARK_COMPACT_GAP);
    return mark & MARK_BIASED || mark >> MARK_HASH_END == 0;
}

/* In CMS's old generation: the words of the free chunk that starts so, or 0 if it is none. */
static inline uint64_t header_free_words(const struct vm *vm, const unsigned char *header)
{
    uint64_t first = load64(header);
    if (vm->compressed_oops)
        return (first & CMS_FREE_MASK) == CMS_FREE_MARK ? first >> CMS_SIZE_SHIFT : 0;
    return load64(header + WORD) & 1 ? first : 0;
}
