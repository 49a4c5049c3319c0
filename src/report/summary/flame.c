/*
 * A call tree of a whole span could have a million nodes, nearly all too narrow to draw. So none is
 * built: once the stacks are sorted from their outermost frames, each node is a run of them.
 */
#include "report/summary/flame.h"

#include <string.h>

/* The narrowest node that is ever kept: a pixel, once it is zoomed in on ten times. */
#define SHARE_MIN 1e-4

enum side {
    NOW,
    BASELINE,
    SIDES
};

struct path {
    const struct frame *const *end; /* just past the outermost frame */
    size_t depth;
    double rates[SIDES];
};

struct grapher {
    struct emitter *out; /* NULL while nodes are only counted */
    ARRAY(struct path) paths;
    double least[SIDES];
    size_t nodes;

    ARRAY(const struct frame *) names;
    struct map numbers; /* of the names, from 1 */
};

static const struct frame *frame_at(const struct path *path, size_t depth)
{
    return path->end[-1 - (ptrdiff_t)depth];
}

static int by_outer_frames(const void *left, const void *right)
{
    const struct path *a = left;
    const struct path *b = right;
    for (size_t depth = 0; depth < MIN(a->depth, b->depth); depth++)
        if (frame_at(a, depth)->name != frame_at(b, depth)->name)
            return strcmp(frame_at(a, depth)->name, frame_at(b, depth)->name);
    return COMPARE(a->depth, b->depth);
}

/* Returns the rate of the whole, with what has no stack. */
static double add_paths(struct grapher *grapher, const struct span_process *process,
                        enum hot_type type, enum side side)
{
    struct profile profile = {0};
    span_profile(process, type, NULL, NULL, &profile);
    array_each (sample, &profile.samples) {
        const struct stack *stack = sample->stack;
        struct path path = {
            stack->frames + stack->depth, stack->depth - stack_first_counted(stack, type), {0}};
        path.rates[side] = span_rate(process, sample->weight, type);
        array_push(&grapher->paths, path);
    }
    double rate = span_rate(process, profile.total, type);
    profile_deinit(&profile);
    return rate;
}

static int64_t number_of(struct grapher *grapher, const struct frame *frame)
{
    uintptr_t number = (uintptr_t)map_get(&grapher->numbers, (uintptr_t)frame->name);
    if (!number) {
        array_push(&grapher->names, frame);
        number = grapher->names.count;
        map_put(&grapher->numbers, (uintptr_t)frame->name, (void *)number);
    }
    return (int64_t)number - 1;
}

static void put_node(struct emitter *out, size_t depth, int64_t name, const double *rates)
{
    emit_integer(out, (int64_t)depth);
    emit_integer(out, name);
    for (size_t side = 0; side < SIDES; side++)
        emit_real(out, rates[side] > 1e4 ? round(rates[side]) : figure_rounded(rates[side]), false);
}

/* Visits the callees of the node that is the paths from `first` to `end`, at `depth`. */
static void visit(struct grapher *grapher, const struct path *first, const struct path *end,
                  size_t depth)
{
    while (first < end && first->depth == depth)
        first++;
    for (const struct path *next = first; first < end; first = next) {
        const struct frame *frame = frame_at(first, depth);
        double rates[SIDES] = {0};
        for (; next < end && frame_at(next, depth)->name == frame->name; next++)
            for (size_t side = 0; side < SIDES; side++)
                rates[side] += next->rates[side];
        if (!(rates[NOW] > grapher->least[NOW] || rates[BASELINE] > grapher->least[BASELINE]))
            continue;
        grapher->nodes++;
        if (grapher->out)
            put_node(grapher->out, depth + 1, number_of(grapher, frame), rates);
        visit(grapher, first, next, depth + 1);
    }
}

static size_t visit_all(struct grapher *grapher, struct emitter *out)
{
    grapher->out = out;
    grapher->nodes = 0;
    if (grapher->paths.count > 0)
        visit(grapher, grapher->paths.items, array_last(&grapher->paths) + 1, 0);
    return grapher->nodes;
}

static void write_flame(struct emitter *out, struct grapher *grapher, const struct section *section,
                        enum hot_type type, size_t nodes)
{
    double totals[SIDES] = {add_paths(grapher, section->process, type, NOW), 0};
    if (section->before && (type == section->type || has_profile(section->before, type)))
        totals[BASELINE] = add_paths(grapher, section->before, type, BASELINE);
    array_sort(&grapher->paths, by_outer_frames);

    double share = SHARE_MIN;
    do {
        for (size_t side = 0; side < SIDES; side++)
            grapher->least[side] = totals[side] * share;
        share *= 2;
    } while (visit_all(grapher, NULL) > nodes);

    emit_open(out, hot_type_names[type], '[');
    put_node(out, 0, -1, totals);
    visit_all(grapher, out);
    emit_close(out, ']');
    array_free(&grapher->paths);
}

/* Names take more room than nodes, and the longest are of no more use than their starts. */
static void write_names(struct emitter *out, const struct grapher *grapher)
{
    emit_open(out, "names", '[');
    array_each (frame, &grapher->names) {
        AUTO_RELEASE const char *name = label_format("%.200s", (*frame)->name);
        emit_open(out, NULL, '[');
        emit_text(out, name);
        emit_text(out, frame_kind_of(*frame)->name);
        emit_close(out, ']');
    }
    emit_close(out, ']');
}

void flames_write(struct emitter *out, const struct section *section, size_t nodes)
{
    struct grapher grapher = {0};
    emit_open(out, "flames", '{');
    for (enum hot_type type = 0; type < TYPE_COUNT; type++) {
        /* The type that was asked for gets half of the nodes. */
        if (type == section->type)
            write_flame(out, &grapher, section, type, nodes / 2);
        else if (has_profile(section->process, type))
            write_flame(out, &grapher, section, type, nodes / 2 / (TYPE_COUNT - 1));
    }
    emit_close(out, '}');
    write_names(out, &grapher);
    array_free(&grapher.names);
    map_clear(&grapher.numbers, NULL);
}
