#include "base/hash.h"

#include <string.h>
#include <sys/auxv.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

static uint64_t seed;

__attribute__((constructor)) static void take_seed_from_kernel(void)
{
    memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
}

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t word)
{
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

uint64_t hash_word(uint64_t word)
{
    return mix(word ^ seed);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t hash = hash_word(size);
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash ^ word);
    }
    word = 0;
    memcpy(&word, next, size);
    return mix(hash ^ word);
}

uint64_t random_next(uint64_t *state)
{
    *state += GOLDEN_RATIO;
    return mix(*state);
}
