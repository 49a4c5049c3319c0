/* The shortest way from a root to each object of a graph. */
#pragma once

#include "runtime/hotspot/census/graph.h"

/* A thread's own object, or one that its stack seems to point to. */
struct thread_root {
    uint32_t place;
    bool on_stack;
    const char *thread; /* its name: a label, or NULL */
};

struct roots {
    struct graph *graph;
    node *parents; /* by node: itself for a root, and 0 if there is no way to it */

    /* Private. */
    ARRAY(struct thread_root) of_threads;
    struct map by_node;
    node *queue;
    size_t queued, searched;
};

/* Reads the threads. Call it straight after graph_init(), before their objects can move. */
void roots_init(struct roots *roots, struct graph *graph);
void roots_deinit(struct roots *roots);

/*
 * Fills in `parents` from the built graph. Static fields and threads come first, then what only a
 * stack holds, then what only soft, weak or final references do. False if it is cancelled.
 */
bool roots_search(struct roots *roots, struct progress *progress);

/*
 * Goes on from the objects that nothing in the graph refers to. After a collection, some of these
 * are held by young objects that were missed; the others are garbage.
 */
bool roots_adopt_orphans(struct roots *roots, struct progress *progress);

/* NULL for a root that is a class or an orphan. */
const struct thread_root *roots_thread(const struct roots *roots, node root);
