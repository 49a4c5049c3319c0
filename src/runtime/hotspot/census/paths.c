#include "runtime/hotspot/census/paths.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

/* A longer path keeps so many steps at each end. */
#define END_STEPS 8

/* A sample deep in a long list takes millions of steps to climb from. After so many, we stop. */
#define CLIMB_MAX 200000000

#define HOLDERS_MAX 20

struct step {
    node from, to;
};

/* From an object up to its root. */
struct climb {
    struct step near[END_STEPS];
    struct step far[END_STEPS]; /* a ring of the latest */
    size_t steps;
    node root;
};

struct group {
    struct census_holder holder; /* its path lacks the thread, and its share is in bytes */
    const struct thread_root *root;
    size_t threads;
};

struct grouping {
    const struct roots *roots;
    struct map groups;  /* by the hash of a path */
    struct map threads; /* the set of those hashes, each mixed with a thread */
    uint64_t climbed;
};

/* The links of a list or a tree are left out, or each length would be a path of its own. */
static bool is_link(const struct graph *graph, node from, node to)
{
    return graph->class_of.items[from] == graph->class_of.items[to] &&
           graph_class_of(graph, from)->sizing == SIZING_FIXED;
}

static struct climb climb_from(struct grouping *grouping, node object)
{
    const struct roots *roots = grouping->roots;
    struct climb climb = {0};
    for (node parent; (parent = roots->parents[object]) != object; object = parent) {
        grouping->climbed++;
        if (is_link(roots->graph, parent, object))
            continue;
        struct step *ends = climb.steps < END_STEPS ? climb.near : climb.far;
        ends[climb.steps++ % END_STEPS] = (struct step){parent, object};
    }
    climb.root = object;
    return climb;
}

static const char *name_step(const struct graph *graph, struct step step)
{
    const struct object_class *class = graph_class_of(graph, step.from);
    AUTO_FREE char *name = class_source_name(class->java->name);
    if (class->sizing == SIZING_ARRAY)
        return label_from(name);
    uint32_t first = graph->first_edge.items[step.from];
    for (uint32_t edge = first; edge < graph->first_edge.items[step.from + 1]; edge++) {
        if (graph_node(graph, graph->edges.items[edge]) != step.to)
            continue;
        struct reference_field by = graph_field(graph, step.from, edge - first);
        if (!by.field)
            return label_from("a local variable");
        /* Whether a reference is soft or weak says more than that it is a Reference. */
        bool weak = edge - first == graph->classes.items[class->index].weak;
        return label_format("%s%s.%s", by.field->is_static ? "static " : "",
                            weak ? name : by.owner->name, by.field->name);
    }
    /* Leaked classes often differ in name, which would split one leak into many paths. */
    return label_from("its class");
}

/* A thread is named later, with its like. A static field speaks for its class. */
static const char *name_root(const struct roots *roots, const struct climb *climb)
{
    if (roots_thread(roots, climb->root))
        return NULL;
    if (graph_class_of(roots->graph, climb->root)->sizing != SIZING_MIRROR)
        return label_from("garbage, or an object that moved");
    const struct step *ends = climb->steps > END_STEPS ? climb->far : climb->near;
    AUTO_RELEASE const char *first =
        climb->steps ? name_step(roots->graph, ends[(climb->steps - 1) % END_STEPS]) : NULL;
    return first && text_starts_with(first, "static ") ? NULL : label_from("a loaded class");
}

static void name_path(const struct graph *graph, const struct climb *climb, node object,
                      struct census_holder *holder)
{
    for (size_t i = climb->steps; i-- > 0;) {
        if (i >= END_STEPS && climb->steps - i > END_STEPS) {
            array_push(&holder->path, label_from("..."));
            i = END_STEPS - 1;
        }
        const struct step *ends = i < END_STEPS ? climb->near : climb->far;
        array_push(&holder->path, name_step(graph, ends[i % END_STEPS]));
    }
    AUTO_FREE char *name = class_source_name(graph_class_of(graph, object)->java->name);
    array_push(&holder->path, label_from(name));
}

/* The threads of a pool differ in their digits, and count as one root. */
static uint64_t hash_path(const struct thread_root *root, const struct census_holder *holder)
{
    uint64_t hash = root ? 1U + root->on_stack : 0;
    for (const char *at = root && root->thread ? root->thread : ""; *at; at++)
        if (!isdigit((unsigned char)*at))
            hash = hash_word(hash ^ (unsigned char)*at);
    array_each (step, &holder->path)
        hash = hash_word(hash ^ (uintptr_t)*step);
    return hash;
}

static void release_path(struct census_holder *holder)
{
    array_each (step, &holder->path)
        shared_release(*step);
    array_free(&holder->path);
}

static void add_sample(struct grouping *grouping, const struct graph_sample *sample)
{
    struct climb climb = climb_from(grouping, sample->node);
    const struct thread_root *root = roots_thread(grouping->roots, climb.root);
    struct census_holder holder = {0};
    const char *start = name_root(grouping->roots, &climb);
    if (start)
        array_push(&holder.path, start);
    name_path(grouping->roots->graph, &climb, sample->node, &holder);

    uint64_t hash = hash_path(root, &holder);
    struct group *group = map_get(&grouping->groups, hash);
    if (group) {
        release_path(&holder);
    } else {
        group = NEW(struct group);
        *group = (struct group){holder, root, 0};
        map_put(&grouping->groups, hash, group);
    }
    group->holder.share += (double)sample->bytes;
    uint64_t with_thread = root ? hash_word(hash ^ (uintptr_t)root->thread) : 0;
    if (root && !map_get(&grouping->threads, with_thread)) {
        map_put(&grouping->threads, with_thread, group);
        group->threads++;
        group->root = MIN(group->root, root);
    }
}

static const char *name_threads(const struct group *group)
{
    AUTO_FREE char *others =
        group->threads > 1 ? text_format(" and %zu more", group->threads - 1) : text_copy("");
    return label_format("%sthread '%s'%s", group->root->on_stack ? "the stack of " : "",
                        group->root->thread ? group->root->thread : "?", others);
}

static void add_holder(struct census *census, const struct group *group, double bytes)
{
    struct census_holder holder = {.share = round(1000 * group->holder.share / bytes) / 10};
    if (group->root)
        array_push(&holder.path, name_threads(group));
    array_each (step, &group->holder.path)
        array_push(&holder.path, shared_retain(*step));
    array_push(&census->holders, holder);
}

static int compare_groups(const void *left, const void *right)
{
    const struct census_holder *a = &(*(struct group *const *)left)->holder;
    const struct census_holder *b = &(*(struct group *const *)right)->holder;
    return a->share != b->share ? COMPARE(b->share, a->share)
                                : strcmp(a->path.items[0], b->path.items[0]);
}

static void add_holders(struct census *census, const struct map *groups)
{
    ARRAY(struct group *) ranked = {0};
    double bytes = 0;
    map_each (entry, groups) {
        array_push(&ranked, entry->value);
        bytes += (*array_last(&ranked))->holder.share;
    }
    array_sort(&ranked, compare_groups);
    for (size_t i = 0; i < MIN(ranked.count, HOLDERS_MAX); i++)
        add_holder(census, ranked.items[i], bytes);
    array_free(&ranked);
}

static void destroy_group(void *value)
{
    release_path(&((struct group *)value)->holder);
    free(value);
}

bool paths_describe(const struct roots *roots, struct progress *progress, struct census *census)
{
    /* A prime above the number of samples: it visits each once, and any first few are fair. */
    const size_t stride = 1000003;
    const struct graph *graph = roots->graph;
    struct grouping grouping = {.roots = roots};
    bool wanted = true;
    for (size_t i = 0; i < graph->samples.count && grouping.climbed < CLIMB_MAX && wanted; i++) {
        const struct graph_sample *sample =
            &graph->samples.items[i * stride % graph->samples.count];
        if (roots->parents[sample->node])
            add_sample(&grouping, sample);
        wanted = progress_report(progress, "naming paths", NAN);
    }
    add_holders(census, &grouping.groups);
    map_clear(&grouping.groups, destroy_group);
    map_clear(&grouping.threads, NULL);
    return wanted;
}

double paths_unreached_share(const struct roots *roots)
{
    uint64_t all = 0;
    uint64_t unreached = 0;
    array_each (sample, &roots->graph->samples) {
        all += sample->bytes;
        unreached += roots->parents[sample->node] ? 0 : sample->bytes;
    }
    return all ? 100 * (double)unreached / (double)all : 100;
}
