#include "runtime/hotspot/census/graph.h"

#include <string.h>

#include "base/hash.h"
#include "runtime/hotspot/census/unexported.h"

#define SLICE (UINT64_C(1) << 20) /* between two looks at the epoch, the cap and the user */

/* A class and a first edge here, then a parent and a place in the queue for the search. */
#define NODE_BYTES (4 * sizeof(uint32_t))

/* Enough for shares that are right within a point or two. */
#define SAMPLES 8192

/* More than the JVM allows in one class. Ancestors that a damaged heap makes up could have more. */
#define FIELDS_MAX 65536

struct builder {
    struct graph *graph;
    const struct graph_order *order;
    uint64_t random;
    uint64_t done;
};

static uint64_t places_in(const struct walker *walker, const struct region *region)
{
    uint64_t size = region->kind == REGION_HUMONGOUS ? 1 : region->top - region->bottom;
    return howmany(size, walker->heap->vm->object_alignment);
}

static uint64_t count_places(const struct walker *walker)
{
    uint64_t places = 1;
    array_each (region, &walker->map.regions)
        places += places_in(walker, region);
    return places;
}

/* A graph that 32 bits cannot number counts as needing more memory than there is. */
static uint64_t memory_for(uint64_t places, uint64_t nodes, uint64_t edges)
{
    if (places > UINT32_MAX || edges > UINT32_MAX)
        return UINT64_MAX;
    uint64_t bitmap = howmany(places, 64) * (sizeof(uint64_t) + sizeof(uint32_t));
    return bitmap + nodes * NODE_BYTES + edges * sizeof(uint32_t);
}

static struct graph_class describe_class(struct heap *heap, const struct java_class *java)
{
    struct graph_class class = {.weak = SIZE_MAX};
    for (const struct java_class *owner = java; owner && java->shape >= 0; owner = owner->super) {
        bool is_reference = strcmp(owner->name, "java.lang.ref.Reference") == 0;
        array_each (field, class_fields(heap->classes, owner)) {
            /* The collector strings references together by `discovered`, which holds nothing. */
            if (field->is_static || !field_is_reference(field) ||
                field->offset >= shape_instance_size(java->shape) ||
                class.fields.count == FIELDS_MAX ||
                (is_reference && strcmp(field->name, "discovered") == 0))
                continue;
            if (is_reference && strcmp(field->name, "referent") == 0)
                class.weak = class.fields.count;
            array_push(&class.fields, (struct reference_field){owner, field});
        }
    }
    return class;
}

static size_t reference_size(const struct heap *heap)
{
    return heap->vm->compressed_oops ? sizeof(uint32_t) : WORD;
}

uint64_t graph_memory_needed(struct walker *walker, const struct histogram *histogram)
{
    uint64_t nodes = 0;
    uint64_t edges = 0;
    array_each (each, &walker->classes->seen) {
        struct amount lasting = tally_get(&histogram->lasting, (*each)->index);
        struct amount eden = tally_get(&histogram->eden, (*each)->index);
        struct graph_class class = describe_class(walker->heap, (*each)->java);
        nodes += lasting.instances + eden.instances;
        edges += (lasting.instances + eden.instances) * class.fields.count;
        if (shape_holds_references((*each)->shape))
            edges += (lasting.bytes + eden.bytes) / reference_size(walker->heap);
        array_free(&class.fields);
    }
    return memory_for(count_places(walker), nodes, edges);
}

void graph_init(struct graph *graph, struct walker *walker)
{
    const struct region_map *map = &walker->map;
    *graph = (struct graph){.walker = walker};
    graph->first_place = alloc_zeroed(map->regions.count + 1, sizeof *graph->first_place);
    /* In the order of the walk: the young first, before the next collection moves them. */
    uint64_t places = 1;
    for (int kind = REGION_EDEN; kind >= 0; kind--) {
        array_each (region, &map->regions) {
            if ((int)region->kind != kind)
                continue;
            graph->first_place[region - map->regions.items] = (uint32_t)places;
            places += places_in(walker, region);
        }
    }
    array_push(&graph->class_of, 0);
    array_push(&graph->first_edge, 0);
}

void graph_deinit(struct graph *graph)
{
    array_each (class, &graph->classes)
        array_free(&class->fields);
    array_free(&graph->classes);
    array_free(&graph->class_of);
    array_free(&graph->first_edge);
    array_free(&graph->edges);
    array_free(&graph->samples);
    map_clear(&graph->mirrored, NULL);
    map_clear(&graph->mirrors, NULL);
    free(graph->first_place);
    free(graph->starts);
    free(graph->ranks);
}

uint32_t graph_place(struct graph *graph, uint64_t address)
{
    const struct region_map *map = &graph->walker->map;
    const struct region *region = graph->last_region;
    if (!address)
        return 0;
    address = region_map_address(map, address);
    if (!region || address < region->bottom || address >= region->top)
        region = graph->last_region = region_map_find(map, address);
    /* After a collection, a young address means another object than the one that we saw there. */
    if (!region || (graph->young_moved && region->kind >= REGION_SURVIVOR) ||
        (region->kind == REGION_HUMONGOUS && address != region->bottom))
        return 0;
    unsigned shift = (unsigned)__builtin_ctz(graph->walker->heap->vm->object_alignment);
    return graph->first_place[region - map->regions.items] +
           (uint32_t)((address - region->bottom) >> shift);
}

static uint64_t expand(const struct heap *heap, uint32_t reference)
{
    return reference ? heap->oop_base + ((uint64_t)reference << heap->oop_shift) : 0;
}

void graph_guess_places(struct graph *graph, uint64_t word, uint32_t places[GRAPH_GUESSES])
{
    struct heap *heap = graph->walker->heap;
    uint64_t guesses[GRAPH_GUESSES] = {word % WORD ? 0 : word};
    if (heap->vm->compressed_oops) {
        guesses[1] = expand(heap, (uint32_t)word);
        guesses[2] = expand(heap, (uint32_t)(word >> 32));
    } else if (heap->zgc.vm && guesses[0]) {
        heap_guess(heap, word, guesses);
    }
    for (size_t i = 0; i < GRAPH_GUESSES; i++)
        places[i] = graph_place(graph, guesses[i]);
}

node graph_node(const struct graph *graph, uint32_t place)
{
    uint64_t up_to = graph->starts[place / 64] << (63 - place % 64);
    return up_to >> 63 ? graph->ranks[place / 64] + (uint32_t)__builtin_popcountll(up_to) : 0;
}

static uint64_t load(struct walker *walker, uint64_t address, size_t size)
{
    uint32_t narrow;
    uint64_t wide;
    const unsigned char *bytes = walker_field(walker, address);
    if (size == sizeof narrow) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

/* Where the reference at this offset of an object points. */
static uint32_t place_at(struct graph *graph, const struct object *object, uint64_t offset)
{
    struct heap *heap = graph->walker->heap;
    if (offset + reference_size(heap) > object->size)
        return 0;
    uint64_t reference = load(graph->walker, object->address + offset, reference_size(heap));
    if (heap->vm->compressed_oops)
        reference = expand(heap, (uint32_t)reference);
    else if (heap->zgc.vm && reference)
        reference = zgc_resolve(&heap->zgc, reference);
    return graph_place(graph, reference);
}

static bool is_over_cap(const struct builder *builder)
{
    const struct graph *graph = builder->graph;
    return memory_for(graph->start_words * 64, graph->class_of.count, graph->edges.count) >
           builder->order->memory_cap;
}

/* One object can be gigabytes long, so the loops over its parts ask this at each. */
static bool must_leave(const struct builder *builder, uint64_t part)
{
    return part % SLICE == SLICE - 1 && (is_over_cap(builder) || builder->graph->walker->broke_off);
}

static void add_elements(struct builder *builder, const struct object *array)
{
    struct graph *graph = builder->graph;
    size_t step = reference_size(graph->walker->heap);
    uint64_t length = load(graph->walker, array->address + array->class->size_offset, 4);
    uint64_t start = shape_header_size(array->class->shape);
    for (uint64_t i = 0; i < MIN(length, array->size / step) && !must_leave(builder, i); i++) {
        uint32_t place = place_at(graph, array, start + i * step);
        if (place)
            array_push(&graph->edges, place);
    }
}

static void add_statics(struct graph *graph, const struct object *mirror, node number)
{
    struct heap *heap = graph->walker->heap;
    uint64_t offset = peek32(&heap->vm->reader, heap->vm->at.mirror_class);
    if (offset + WORD > mirror->size)
        return;
    struct java_class *class =
        classes_at(heap->classes, load(graph->walker, mirror->address + offset, WORD));
    if (!class)
        return;
    map_put(&graph->mirrored, number, class);
    map_put(&graph->mirrors, (uintptr_t) class, (void *)(uintptr_t)number);
    if (class->shape >= 0)
        array_each (field, class_fields(heap->classes, class))
            if (field->is_static && field_is_reference(field))
                array_push(&graph->edges, place_at(graph, mirror, field->offset));
}

static void add_frames(struct builder *builder, const struct object *chunk)
{
    struct graph *graph = builder->graph;
    for (uint64_t at = shape_instance_size(chunk->class->shape);
         at < chunk->size && !must_leave(builder, at / WORD); at += WORD) {
        uint32_t places[GRAPH_GUESSES];
        graph_guess_places(graph, load(graph->walker, chunk->address + at, WORD), places);
        for (size_t i = 0; i < GRAPH_GUESSES; i++)
            if (places[i])
                array_push(&graph->edges, places[i]);
    }
}

/* Each byte of the class has the same chance, so a large array is always taken. */
static void sample(struct builder *builder, const struct object *object, node number)
{
    uint64_t stride = builder->order->sampled_bytes / SAMPLES + 1;
    if (random_next(&builder->random) % stride < object->size &&
        builder->graph->samples.count < 4 * SAMPLES)
        array_push(&builder->graph->samples,
                   (struct graph_sample){number, MAX(object->size, stride)});
}

static const struct graph_class *class_for(struct graph *graph, const struct object_class *class)
{
    while (graph->classes.count <= class->index) {
        const struct object_class *next = graph->walker->classes->seen.items[graph->classes.count];
        array_push(&graph->classes, describe_class(graph->walker->heap, next->java));
    }
    return &graph->classes.items[class->index];
}

static void add_object(struct builder *builder, const struct object *object, uint32_t place)
{
    struct graph *graph = builder->graph;
    const struct object_class *class = object->class;
    node number = (node)graph->class_of.count;
    graph->starts[place / 64] |= UINT64_C(1) << place % 64;
    array_push(&graph->class_of, class->index);
    array_push(&graph->first_edge, (uint32_t)graph->edges.count);

    array_each (reference, &class_for(graph, class)->fields)
        array_push(&graph->edges, place_at(graph, object, reference->field->offset));
    if (shape_holds_references(class->shape))
        add_elements(builder, object);
    else if (class->sizing == SIZING_MIRROR)
        add_statics(graph, object, number);
    else if (class->sizing == SIZING_CHUNK)
        add_frames(builder, object);
    if (class->java->name == builder->order->sampled_class)
        sample(builder, object, number);
}

static enum graph_outcome look_up_from_work(struct builder *builder, uint64_t done)
{
    struct graph *graph = builder->graph;
    const struct region_map *map = &graph->walker->map;
    struct epoch now = region_map_epoch_now(map);
    /* A heap that is collected in full again and again is full, and little in it can move. */
    bool in_full = now.full_collections != map->epoch.full_collections;
    graph->disturbed |= !region_map_is_current(map);
    graph->young_moved |= now.collections != map->epoch.collections && !in_full;
    if (in_full && !builder->order->heedless)
        return GRAPH_RESHUFFLED;
    if (is_over_cap(builder))
        return GRAPH_TOO_LARGE;
    double percent = 100 * (double)done / (double)map->bytes;
    return progress_report(builder->order->progress, "reading references", percent)
               ? GRAPH_BUILT
               : GRAPH_CANCELLED;
}

static enum graph_outcome add_region(struct builder *builder, const struct region *region)
{
    struct graph *graph = builder->graph;
    struct walker *walker = graph->walker;
    enum graph_outcome outcome = GRAPH_BUILT;
    for (uint64_t from = region->bottom; from < region->top && outcome == GRAPH_BUILT;
         from = walker->position) {
        if (graph->young_moved && region->kind >= REGION_SURVIVOR)
            break;
        walker_start(walker, region, from, from + SLICE);
        for (const struct object *object; (object = walker_next(walker));) {
            uint32_t place = graph_place(graph, object->address);
            /* In a damaged heap two objects could start within one place. */
            if (place && !(graph->starts[place / 64] >> place % 64))
                add_object(builder, object, place);
        }
        outcome = look_up_from_work(builder, builder->done + from - region->bottom);
    }
    builder->done += region->top - region->bottom;
    return outcome;
}

enum graph_outcome graph_build(struct graph *graph, const struct graph_order *order)
{
    struct builder builder = {.graph = graph, .order = order};
    graph->start_words = howmany(count_places(graph->walker), 64);
    if (is_over_cap(&builder))
        return GRAPH_TOO_LARGE;
    graph->starts = alloc_zeroed(graph->start_words, sizeof *graph->starts);
    for (int kind = REGION_EDEN; kind >= 0; kind--) {
        array_each (region, &graph->walker->map.regions) {
            enum graph_outcome outcome =
                (int)region->kind == kind ? add_region(&builder, region) : GRAPH_BUILT;
            if (outcome != GRAPH_BUILT)
                return outcome;
        }
    }
    array_push(&graph->first_edge, (uint32_t)graph->edges.count);
    graph->ranks = alloc_zeroed(graph->start_words, sizeof *graph->ranks);
    for (size_t i = 1; i < graph->start_words; i++)
        graph->ranks[i] =
            graph->ranks[i - 1] + (uint32_t)__builtin_popcountll(graph->starts[i - 1]);
    return GRAPH_BUILT;
}

struct reference_field graph_field(const struct graph *graph, node object, size_t rank)
{
    const struct graph_class *class = &graph->classes.items[graph->class_of.items[object]];
    if (rank < class->fields.count)
        return class->fields.items[rank];
    rank -= class->fields.count;
    const struct java_class *mirrored = map_get(&graph->mirrored, object);
    if (mirrored)
        array_each (field, &mirrored->fields)
            if (field->is_static && field_is_reference(field) && rank-- == 0)
                return (struct reference_field){mirrored, field};
    return (struct reference_field){0};
}
