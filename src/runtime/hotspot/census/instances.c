#include "runtime/hotspot/census/instances.h"

#include "runtime/hotspot/census/walker.h"

#define SLICE (UINT64_C(4) << 20) /* between two reports of progress */

struct search {
    struct walker walker;
    const char *class_name;
    size_t limit;
    ARRAY(bool) wanted; /* by the index of a class */
    struct progress *progress;
    uint64_t done;
    struct instances *found;
};

static bool is_wanted(struct search *search, const struct object_class *class)
{
    while (search->wanted.count <= class->index) {
        const struct java_class *java =
            search->walker.classes->seen.items[search->wanted.count]->java;
        array_push(&search->wanted, class_ancestor(java, search->class_name) != NULL);
    }
    return search->wanted.items[class->index];
}

static bool search_region(struct search *search, const struct region *region)
{
    struct walker *walker = &search->walker;
    for (uint64_t from = region->bottom; from < region->top; from = walker->position) {
        double done = (double)(search->done + from - region->bottom);
        if (!progress_report(search->progress, "searching the heap",
                             100 * done / (double)walker->map.bytes))
            return false;
        walker_start(walker, region, from, from + SLICE);
        for (const struct object *object; (object = walker_next(walker));)
            if (is_wanted(search, object->class) && search->found->objects.count < search->limit)
                array_push(&search->found->objects, object->address);
    }
    search->done += region->top - region->bottom;
    return true;
}

static bool search_heap(struct search *search)
{
    struct walker *walker = &search->walker;
    walker_survey_between_pauses(walker);
    const struct epoch *epoch = &walker->map.epoch;
    search->found->since = (struct heap_watch){epoch->collections, epoch->collecting};
    for (int kind = REGION_EDEN; kind >= 0; kind--)
        array_each (region, &walker->map.regions)
            if ((int)region->kind == kind && !search_region(search, region))
                return false;
    return true;
}

bool instances_find(struct heap *heap, const char *class_name, size_t limit,
                    struct progress *progress, struct instances *found, struct error *error)
{
    struct search search = {
        .class_name = class_name,
        .limit = limit,
        .progress = progress,
        .found = found,
    };
    bool done = walker_init(&search.walker, heap, error) && search_heap(&search);
    walker_deinit(&search.walker);
    array_free(&search.wanted);
    return done;
}
