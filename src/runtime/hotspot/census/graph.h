/*
 * Which object refers to which, copied out of the heap in one walk so that it can be searched at
 * leisure. Objects are numbered from 1 in the order of the walk; 0 is null.
 *
 * An edge is recorded before its target has a number. So it holds a *place*: the target's position
 * in all regions laid end to end. A bitmap of the places where objects start turns one into the
 * other, since an object's number is how many start at or before it.
 */
#pragma once

#include "runtime/hotspot/census/histogram.h"

typedef uint32_t node;

struct reference_field {
    const struct java_class *owner;
    const struct declared_field *field;
};

/* An instance has one edge for each of these, null or not. A Class then has its statics'. */
struct graph_class {
    ARRAY(struct reference_field) fields;
    size_t weak; /* which of them is a Reference's referent; SIZE_MAX if none is */
};

/* An instance that stands for so many bytes of its class. */
struct graph_sample {
    node node;
    uint64_t bytes;
};

struct graph {
    struct walker *walker;
    ARRAY(uint32_t) class_of;   /* by node: the index of its object_class */
    ARRAY(uint32_t) first_edge; /* by node, and one more */
    ARRAY(uint32_t) edges;      /* places */
    ARRAY(struct graph_class) classes;
    struct map mirrored, mirrors; /* java_class by node, and the reverse */
    ARRAY(struct graph_sample) samples;
    bool disturbed; /* by a collection, so that some edges are missing */

    /* Private. */
    uint32_t *first_place; /* by region */
    uint64_t *starts;
    uint32_t *ranks; /* how many objects start before each word of `starts` */
    size_t start_words;
    const struct region *last_region;
    bool young_moved;
};

struct graph_order {
    const char *sampled_class; /* a label */
    uint64_t sampled_bytes;    /* about how much its instances take */
    uint64_t memory_cap;
    bool heedless; /* goes on through a full collection */
    struct progress *progress;
};

enum graph_outcome {
    GRAPH_BUILT,
    GRAPH_CANCELLED,
    GRAPH_TOO_LARGE,
    GRAPH_RESHUFFLED, /* by a full collection */
};

/* The bytes that it takes to build and search the graph of the heap that this was counted from. */
uint64_t graph_memory_needed(struct walker *walker, const struct histogram *histogram);

/* For the regions in the walker's map, which must then stay. From here on graph_place() works. */
void graph_init(struct graph *graph, struct walker *walker);
void graph_deinit(struct graph *graph);

enum graph_outcome graph_build(struct graph *graph, const struct graph_order *order);

/* 0 for an address outside the regions. */
uint32_t graph_place(struct graph *graph, uint64_t address);

/*
 * Where a word of a stack may point: as a whole, as two compressed references, or as a stale one.
 */
#define GRAPH_GUESSES HEAP_GUESSES_MAX
void graph_guess_places(struct graph *graph, uint64_t word, uint32_t places[GRAPH_GUESSES]);

/* 0 if no object starts there. */
node graph_node(const struct graph *graph, uint32_t place);

static inline const struct object_class *graph_class_of(const struct graph *graph, node object)
{
    return graph->walker->classes->seen.items[graph->class_of.items[object]];
}

/* The field behind an object's edge of this rank. Its `field` is NULL if there is none. */
struct reference_field graph_field(const struct graph *graph, node object, size_t rank);
