/* A hash table from 64-bit keys to pointers. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

struct map {
    struct map_entry *slots;
    size_t count, capacity;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, uint64_t key);

/* Adds or replaces. `value` must not be NULL. */
void map_put(struct map *map, uint64_t key, void *value);

/* Returns the value that was removed, or NULL. */
void *map_remove(struct map *map, uint64_t key);

/* Empties the map and frees its memory, passing each value to `destroy` unless that is NULL. */
void map_clear(struct map *map, void (*destroy)(void *value));

/* Declares `entry` and visits each one, in an order that differs from run to run. */
#define map_each(entry, map)                                                                       \
    for (struct map_entry *entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))

struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
