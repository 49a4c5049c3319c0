#include "runtime/go/scan.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "runtime/reader.h"

#define WINDOW_SIZE (UINT64_C(64) * 1024)
#define OVERLAP (SCAN_WORDS * WORD)

/* The largest programs, such as Kubernetes, have some 30 MB of types and constants. */
#define SEARCH_MAX (UINT64_C(256) * 1024 * 1024)

struct window {
    const struct memory *memory;
    struct extent extent;
    uint64_t address, size;
    uint64_t words[(WINDOW_SIZE + OVERLAP) / WORD];
};

static struct window *window_create(const struct memory *memory, struct extent extent)
{
    struct window *window = NEW(struct window);
    window->memory = memory;
    window->extent = extent;
    window->address = extent.start;
    return window;
}

/* Moves on to the next part of the extent. What follows that, or zeros, fills the overlap. */
static bool window_advance(struct window *window)
{
    window->address += window->size;
    if (!extent_has(window->extent, window->address) ||
        window->address - window->extent.start >= SEARCH_MAX)
        return false;
    window->size = MIN(WINDOW_SIZE, window->extent.end - window->address);
    size_t wanted = window->size + OVERLAP;
    size_t got = window->memory->read(window->memory, window->address, window->words, wanted);
    memset((char *)window->words + got, 0, wanted - got);
    return got > 0;
}

uint64_t scan_words(const struct memory *memory, struct extent extent, scan_test *test,
                    void *context)
{
    extent.start = roundup(extent.start, WORD);
    AUTO_FREE struct window *window = window_create(memory, extent);
    while (window_advance(window))
        for (size_t i = 0; i < window->size / WORD; i++)
            if (window->words[i] && test(context, window->address + i * WORD, window->words + i))
                return window->address + i * WORD;
    return 0;
}

uint64_t scan_bytes(const struct memory *memory, struct extent extent, const void *bytes,
                    size_t size)
{
    AUTO_FREE struct window *window = window_create(memory, extent);
    while (window_advance(window)) {
        const char *found = memmem(window->words, window->size + size - 1, bytes, size);
        if (found)
            return window->address + (uint64_t)(found - (const char *)window->words);
    }
    return 0;
}
