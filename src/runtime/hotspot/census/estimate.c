/*
 * The heap is cut into equal runs, and one small chunk of each is read, at a random place. The
 * error depends on the number of chunks and not on their share of the heap.
 */
#include "runtime/hotspot/census/histogram.h"

#include "base/hash.h"

/* These put a class that fills 2% of a heap within about 5%, in a tenth of a second. */
#define CHUNK UINT64_C(4096)
#define CHUNKS 16384

/* A large array is hit by chance. No one hit may stand for more than this part of the heap. */
#define HIT_SHARE_MAX 100

/* Below this many chunks to a run, the exact count comes before an estimate has been read. */
#define RUN_MIN 8

static uint64_t chunks_per_run(const struct walker *walker)
{
    return walker->map.bytes / CHUNKS / CHUNK;
}

bool histogram_is_worth_estimating(const struct walker *walker)
{
    return chunks_per_run(walker) >= RUN_MIN;
}

static void count_chunk(struct walker *walker, const struct region *region, uint64_t start,
                        uint64_t scale, struct histogram *histogram)
{
    struct tally *tally = region->kind == REGION_EDEN ? &histogram->eden : &histogram->lasting;
    walker_start_anywhere(walker, region, start, start + CHUNK);
    for (const struct object *object; (object = walker_next(walker));) {
        uint64_t times = object->size > walker->map.bytes / HIT_SHARE_MAX / scale ? 1 : scale;
        tally_add(tally, object->class->index, (struct amount){times, times * object->size});
    }
}

bool histogram_estimate(struct walker *walker, struct progress *progress,
                        struct histogram *histogram)
{
    uint64_t scale = MAX(chunks_per_run(walker), 1);
    uint64_t random = hash_word(walker->map.bytes);
    /* Chunks are numbered through all regions. The next to read is `pick`, in run number `run`. */
    uint64_t first = 0;
    uint64_t run = 0;
    uint64_t pick = random_next(&random) % scale;
    array_each (region, &walker->map.regions) {
        if (region->kind == REGION_HUMONGOUS) {
            count_chunk(walker, region, region->bottom, 1, histogram);
            continue;
        }
        uint64_t end = first + howmany(region->top - region->bottom, CHUNK);
        for (; pick < end; pick = ++run * scale + random_next(&random) % scale) {
            if (!progress_report(progress, "sampling", 100.0 * (double)run / CHUNKS))
                return false;
            count_chunk(walker, region, region->bottom + (pick - first) * CHUNK, scale, histogram);
        }
        first = end;
    }
    return true;
}
