/*
 * Whole stacks: Python's frames in place of the interpreter's, under those of the C code that the
 * innermost one called.
 *
 * A perf sample copies only the C stack, and is looked at later. So the Python frames of a running
 * thread are read at instants of their own, and a sample takes the read that is nearest in time.
 */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/python/parts.h"

#define HISTORY_LENGTH 32
#define SAME_INSTANT (500 * MICROSECOND) /* about the time that it takes to be told of a sample */
#define NEAR_ENOUGH (1 * SECOND)
#define STAND_IN_AGE_MAX (5 * SECOND)

/* Samples in the interpreter's other functions for each one in its loop. */
#define HELPER_SAMPLES_MAX 8
#define HELPER_SAMPLES_USUAL 3

struct reading {
    int64_t time;
    const struct stack *stack; /* NULL in a slot that has not been used */
    bool without_gil;
};

/* Where a sample's innermost native frame is. */
enum sampled_in {
    IN_OTHER_CODE,
    IN_INTERPRETER,
    IN_BYTECODE_LOOP,
};

/* Where one thread was lately found running. */
struct history {
    struct py_pace pace;
    struct reading readings[HISTORY_LENGTH];
    size_t taken;
    int64_t used_at;
    struct reading stand_in; /* a recent one of work: see was_outrun() */
    unsigned suspects;       /* how many more samples are taken to have been outrun */
};

static void destroy_history(struct history *history)
{
    for (size_t i = 0; i < HISTORY_LENGTH; i++)
        shared_release(history->readings[i].stack);
    shared_release(history->stand_in.stack);
    free(history);
}

void py_forget_histories(struct python *python, int64_t older_than)
{
    struct map kept = {0};
    map_each (entry, &python->histories) {
        struct history *history = entry->value;
        if (history->used_at < older_than)
            destroy_history(history);
        else
            map_put(&kept, entry->key, history);
    }
    map_clear(&python->histories, NULL);
    python->histories = kept;
}

static struct history *history_of(struct python *python, pid_t tid)
{
    struct history *history = map_get(&python->histories, (uint64_t)tid);
    if (!history)
        map_put(&python->histories, (uint64_t)tid, history = NEW(struct history));
    history->used_at = clock_now();
    return history;
}

static bool same_place(const struct reading *a, const struct reading *b)
{
    bool same = a && b && a->stack->depth == b->stack->depth;
    for (size_t i = 0; same && i < a->stack->depth; i++)
        same = frame_same_place(a->stack->frames[i], b->stack->frames[i]);
    return same;
}

/*
 * Where a thread has been seen without the GIL, it has that for an instant only: a poor stand-in.
 * `reading` is in the history already, so one without the GIL rules itself out.
 */
static void choose_stand_in(struct history *history, const struct reading *reading)
{
    for (size_t i = 0; i < HISTORY_LENGTH; i++)
        if (history->readings[i].without_gil && same_place(&history->readings[i], reading))
            return;
    shared_replace(&history->stand_in.stack, shared_retain(reading->stack));
    history->stand_in.time = reading->time;
}

static void take_reading(struct python *python, const struct py_thread *thread)
{
    struct history *history = history_of(python, thread->tid);
    const struct stack *stack = py_stack_running(&python->frames, thread->state, &history->pace);
    if (!stack)
        return;
    struct reading *slot = &history->readings[history->taken++ % HISTORY_LENGTH];
    shared_replace(&slot->stack, stack);
    slot->time = history->used_at;
    reader_forget(&python->objects.reader);
    slot->without_gil =
        !python->objects.layout.free_threaded && py_gil_holder(python, thread) != thread;
    choose_stand_in(history, slot);
}

void py_note_running(struct runtime *runtime, pid_t tid, int64_t now)
{
    (void)now;
    struct python *python = python_of(runtime);
    const struct py_thread *thread = py_thread_by_tid(&python->threads, tid);
    if (thread)
        take_reading(python, thread);
}

static bool runs_bytecode(const struct frame *frame)
{
    return text_starts_with(frame->name, "_PyEval_EvalFrame") ||
           text_starts_with(frame->name, "_TAIL_CALL_");
}

static enum sampled_in place_of(const struct python *python, const struct frame *innermost)
{
    if (runs_bytecode(innermost))
        return IN_BYTECODE_LOOP;
    return innermost->module == python->roots.module ? IN_INTERPRETER : IN_OTHER_CODE;
}

/* Adds the native frames above the innermost Python one, but for the interpreter's own. */
static enum sampled_in add_native_top(struct python *python, const struct capture *capture,
                                      struct stack_builder *builder)
{
    if (!registers_know(&capture->registers, CPU_PC))
        return IN_OTHER_CODE;
    struct stack_builder native = {0};
    unwinder_walk_all(python->target.unwinder, capture, &native);
    size_t end = 0;
    while (end < native.frames.count && !runs_bytecode(native.frames.items[end]))
        end++;
    bool found = end < native.frames.count;
    for (size_t i = 0; i < end; i++) {
        const struct frame *frame = native.frames.items[i];
        if (frame->module && frame->module != python->roots.module)
            stack_builder_push(builder, frame);
        else if (!found)
            break; /* with no name to go by, the first of the interpreter's is the end */
    }
    enum sampled_in place =
        native.frames.count ? place_of(python, native.frames.items[0]) : IN_OTHER_CODE;
    stack_builder_discard(&native);
    return place;
}

/* The readings on either side of an instant. Either may be NULL. */
struct neighbours {
    const struct reading *before, *after;
};

static struct neighbours find_neighbours(const struct history *history, int64_t time)
{
    struct neighbours found = {0};
    for (size_t i = history->taken - MIN(history->taken, HISTORY_LENGTH); i < history->taken; i++) {
        const struct reading *reading = &history->readings[i % HISTORY_LENGTH];
        if (llabs(reading->time - time) > NEAR_ENOUGH)
            continue;
        if (reading->time <= time)
            found.before = reading;
        else if (!found.after)
            found.after = reading;
    }
    return found;
}

static const struct reading *nearer(struct neighbours neighbours, int64_t time)
{
    if (!neighbours.before || !neighbours.after)
        return neighbours.before ? neighbours.before : neighbours.after;
    return time - neighbours.before->time < neighbours.after->time - time ? neighbours.before
                                                                          : neighbours.after;
}

static bool is_prompt(const struct reading *reading, int64_t time)
{
    return reading && llabs(reading->time - time) < SAME_INSTANT;
}

static bool has_never_left(const struct history *history, const struct reading *reading)
{
    for (size_t i = 0; i < MIN(history->taken, HISTORY_LENGTH); i++)
        if (!same_place(reading, &history->readings[i]))
            return false;
    return history->taken >= HISTORY_LENGTH / 2;
}

/*
 * A reading is a true stack in itself, but the sample's native frames may be of another call. They
 * stay on top if it was taken at once, or if the thread was in one place before and after. Unless
 * it has never been seen elsewhere, the Python frame under them is then approximate.
 */
static bool join(const struct history *history, int64_t time, struct stack_builder *builder)
{
    struct neighbours neighbours = find_neighbours(history, time);
    const struct reading *reading = nearer(neighbours, time);
    if (!reading)
        return false;
    const struct stack *stack = reading->stack;
    bool stayed = same_place(neighbours.before, neighbours.after);
    bool never_left = has_never_left(history, reading);
    if (!is_prompt(reading, time) && !stayed && !never_left)
        stack_builder_rewind(builder, 0);

    size_t certain = stack->depth - (builder->frames.count && !never_left);
    for (size_t i = 0; i < stack->depth; i++)
        py_push_frame(builder, stack->frames[i], stack->depth - i <= certain);
    if (stack->truncated)
        stack_builder_truncate(builder, stack->truncated);
    return true;
}

/*
 * A brief burst of work is over before it can be read, and the reading shows where the thread went
 * to rest. Bytecode needs the GIL, so a reading without it is not of a sample in the loop. The
 * interpreter's other functions may run without it, and are suspected only after such a proof. A
 * late reading proves less, but a starved htt has no others.
 */
static bool was_outrun(struct history *history, int64_t time, enum sampled_in place)
{
    const struct reading *reading = nearer(find_neighbours(history, time), time);
    if (place == IN_OTHER_CODE || (reading && !reading->without_gil))
        return false;
    if (place == IN_BYTECODE_LOOP) {
        unsigned more = is_prompt(reading, time) ? HELPER_SAMPLES_MAX : HELPER_SAMPLES_USUAL;
        history->suspects = MIN(history->suspects + more, HELPER_SAMPLES_MAX);
        return true;
    }
    bool suspected = history->suspects > 0;
    history->suspects -= suspected;
    return suspected;
}

/* Another burst stands in for the one that was missed. */
static bool add_other_burst(const struct history *history, int64_t time,
                            struct stack_builder *builder)
{
    const struct stack *stack = history->stand_in.stack;
    if (!stack || time - history->stand_in.time > STAND_IN_AGE_MAX)
        return false;
    for (size_t i = 0; i < stack->depth; i++)
        py_push_frame(builder, stack->frames[i], false);
    if (stack->truncated)
        stack_builder_truncate(builder, stack->truncated);
    return true;
}

static bool walk_running(struct python *python, const struct py_thread *thread,
                         const struct capture *capture, struct stack_builder *builder)
{
    /* A reading now is the best there is, unless the thread may have gone to rest since. */
    bool has_gil = py_gil_holder(python, thread) == thread;
    if (has_gil || clock_now() - capture->time < SAME_INSTANT)
        take_reading(python, thread);
    struct history *history = history_of(python, thread->tid);
    size_t kernel_depth = builder->frames.count;
    if (was_outrun(history, capture->time, add_native_top(python, capture, builder))) {
        stack_builder_rewind(builder, kernel_depth);
        return add_other_burst(history, capture->time, builder);
    }
    if (join(history, capture->time, builder))
        return true;

    /*
     * It runs too briefly to be caught. If the sample is in C, it may well be in that call still.
     */
    AUTO_RELEASE const struct stack *later =
        builder->frames.count > kernel_depth
            ? py_stack_running(&python->frames, thread->state, &history->pace)
            : NULL;
    for (size_t i = 0; later && i < later->depth; i++)
        py_push_frame(builder, later->frames[i], false);
    if (!later)
        stack_builder_rewind(builder, kernel_depth);
    return later != NULL;
}

bool py_walk(struct runtime *runtime, pid_t tid, const struct capture *capture,
             struct stack_builder *builder)
{
    struct python *python = python_of(runtime);
    const struct py_thread *thread = py_thread_by_tid(&python->threads, tid);
    if (!thread)
        return false;
    if (!capture->off_cpu)
        return walk_running(python, thread, capture, builder);
    AUTO_RELEASE const struct stack *stack = py_stack_at_rest(&python->frames, thread->state);
    if (!stack)
        return false;
    add_native_top(python, capture, builder);
    stack_builder_extend(builder, stack);
    return true;
}
