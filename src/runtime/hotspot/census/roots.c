#include "runtime/hotspot/census/roots.h"

#include <string.h>

/* What is read of one stack, and of a running thread's, whose stack pointer is not known. */
#define STACK_MAX (UINT64_C(1) << 20)
#define RUNNING_STACK (UINT64_C(16) << 10)

/* Words of all stacks together: those read, and those kept as roots. */
#define STACK_WORDS_MAX (UINT64_C(1) << 24)
#define ROOTS_MAX (1U << 19)

#define NODES_PER_REPORT 65536

static void add_root(struct roots *roots, uint32_t place, const struct java_thread *thread,
                     bool on_stack)
{
    if (place && (!on_stack || roots->of_threads.count < ROOTS_MAX))
        array_push(&roots->of_threads,
                   (struct thread_root){place, on_stack, shared_retain(thread->name)});
}

/* Takes any word that looks like a reference for one. Returns how many it read. */
static uint64_t read_stack(struct roots *roots, struct java_thread *thread)
{
    struct vm *vm = roots->graph->walker->heap->vm;
    thread_read_stack(vm, thread);
    uint64_t sp = peek64(&vm->reader, thread->address + vm->at.thread_anchor + vm->at.anchor_sp);
    uint64_t size = thread->stack_end - sp <= STACK_MAX ? thread->stack_end - sp : RUNNING_STACK;
    for (uint64_t depth = WORD; depth <= size; depth += WORD) {
        uint32_t places[GRAPH_GUESSES];
        graph_guess_places(roots->graph, peek64(&vm->reader, thread->stack_end - depth), places);
        for (size_t i = 0; i < GRAPH_GUESSES; i++)
            add_root(roots, places[i], thread, true);
    }
    return size / WORD;
}

/* The oldest first, so that the same heap gives the same paths. */
static int compare_threads(const void *a, const void *b)
{
    return COMPARE((*(struct java_thread *const *)a)->serial,
                   (*(struct java_thread *const *)b)->serial);
}

void roots_init(struct roots *roots, struct graph *graph)
{
    *roots = (struct roots){.graph = graph};
    struct heap *heap = graph->walker->heap;
    ARRAY(struct java_thread *) threads = {0};
    map_each (entry, &graph->walker->map.threads.by_tid)
        array_push(&threads, entry->value);
    array_sort(&threads, compare_threads);
    uint64_t words = 0;
    array_each (thread, &threads) {
        thread_read_identity(heap, *thread);
        add_root(roots, graph_place(graph, thread_object(heap, *thread)), *thread, false);
        if (words < STACK_WORDS_MAX)
            words += read_stack(roots, *thread);
    }
    array_free(&threads);
}

void roots_deinit(struct roots *roots)
{
    array_each (root, &roots->of_threads)
        shared_release(root->thread);
    array_free(&roots->of_threads);
    map_clear(&roots->by_node, NULL);
    free(roots->parents);
    free(roots->queue);
}

static bool reach(struct roots *roots, node object, node parent)
{
    if (!object || roots->parents[object])
        return false;
    roots->parents[object] = parent;
    roots->queue[roots->queued++] = object;
    return true;
}

static void reach_from_threads(struct roots *roots, bool on_stack)
{
    array_each (root, &roots->of_threads) {
        node object = root->on_stack == on_stack ? graph_node(roots->graph, root->place) : 0;
        if (reach(roots, object, object))
            map_put(&roots->by_node, object, root);
    }
}

static node edge_target(const struct graph *graph, node object, size_t rank)
{
    return graph_node(graph, graph->edges.items[graph->first_edge.items[object] + rank]);
}

/* The JDK's own loaders never die. Any other's classes live only as long as something holds it. */
static bool is_permanent(const struct graph *graph, node mirror)
{
    static const char *const built_in[] = {
        "jdk.internal.loader.ClassLoaders$AppClassLoader",
        "jdk.internal.loader.ClassLoaders$PlatformClassLoader",
        "sun.misc.Launcher$AppClassLoader",
        "sun.misc.Launcher$ExtClassLoader",
    };
    const struct graph_class *class = &graph->classes.items[graph->class_of.items[mirror]];
    node loader = 0;
    for (size_t rank = 0; rank < class->fields.count; rank++)
        if (strcmp(class->fields.items[rank].field->name, "classLoader") == 0)
            loader = edge_target(graph, mirror, rank);
    for (size_t i = 0; loader && i < COUNT_OF(built_in); i++)
        if (strcmp(graph_class_of(graph, loader)->java->name, built_in[i]) == 0)
            return true;
    return !loader;
}

static void reach_from_classes(struct roots *roots)
{
    const struct graph *graph = roots->graph;
    for (node object = 1; object < graph->class_of.count; object++)
        if (graph_class_of(graph, object)->sizing == SIZING_MIRROR && is_permanent(graph, object))
            reach(roots, object, object);
}

static void reach_from(struct roots *roots, node object, bool weakly, bool *class_reached)
{
    const struct graph *graph = roots->graph;
    uint32_t class = graph->class_of.items[object];
    size_t skipped = weakly ? SIZE_MAX : graph->classes.items[class].weak;
    size_t count = graph->first_edge.items[object + 1] - graph->first_edge.items[object];
    for (size_t rank = 0; rank < count; rank++)
        if (rank != skipped)
            reach(roots, edge_target(graph, object, rank), object);
    /* An instance keeps its class alive, and so its loader. That is how loaders leak. */
    if (!class_reached[class]) {
        const struct java_class *java = graph_class_of(graph, object)->java;
        reach(roots, (node)(uintptr_t)map_get(&graph->mirrors, (uintptr_t)java), object);
        class_reached[class] = true;
    }
}

/* Breadth first, until the queue is empty. */
static bool spread(struct roots *roots, bool weakly, struct progress *progress)
{
    const struct graph *graph = roots->graph;
    AUTO_FREE bool *class_reached = alloc_zeroed(graph->classes.count + 1, sizeof(bool));
    for (; roots->searched < roots->queued; roots->searched++) {
        if (roots->searched % NODES_PER_REPORT == 0 &&
            !progress_report(progress, "following references",
                             100 * (double)roots->queued / (double)graph->class_of.count))
            return false;
        reach_from(roots, roots->queue[roots->searched], weakly, class_reached);
    }
    return true;
}

static void reach_referents(struct roots *roots)
{
    const struct graph *graph = roots->graph;
    for (node object = 1; object < graph->class_of.count; object++) {
        size_t weak = graph->classes.items[graph->class_of.items[object]].weak;
        if (weak != SIZE_MAX && roots->parents[object])
            reach(roots, edge_target(graph, object, weak), object);
    }
}

bool roots_search(struct roots *roots, struct progress *progress)
{
    roots->parents = alloc_zeroed(roots->graph->class_of.count, sizeof(node));
    roots->queue = alloc_zeroed(roots->graph->class_of.count, sizeof(node));
    reach_from_classes(roots);
    reach_from_threads(roots, false);
    if (!spread(roots, false, progress))
        return false;
    reach_from_threads(roots, true);
    if (!spread(roots, false, progress))
        return false;
    reach_referents(roots);
    return spread(roots, true, progress);
}

bool roots_adopt_orphans(struct roots *roots, struct progress *progress)
{
    const struct graph *graph = roots->graph;
    AUTO_FREE uint8_t *referred = alloc_zeroed(howmany(graph->class_of.count, NBBY), 1);
    array_each (place, &graph->edges) {
        node target = graph_node(graph, *place);
        referred[target / NBBY] |= (uint8_t)(1U << target % NBBY);
    }
    for (node object = 1; object < graph->class_of.count; object++)
        if (!(referred[object / NBBY] >> object % NBBY & 1))
            reach(roots, object, object);
    return spread(roots, true, progress);
}

const struct thread_root *roots_thread(const struct roots *roots, node root)
{
    return map_get(&roots->by_node, root);
}
