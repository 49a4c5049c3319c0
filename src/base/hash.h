/* Hashes, seeded anew in each run so that no input can be prepared to collide. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_word(uint64_t word);
uint64_t hash_bytes(const void *bytes, size_t size);

/* The next number of a fast, repeatable sequence. Any value will do as the first `state`. */
uint64_t random_next(uint64_t *state);
