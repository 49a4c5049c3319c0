#include "runtime/go/threads.h"

#include <string.h>

/* What a goroutine's saved pc is set to, in place of the function that left its stack. */
#define SWITCH_MARKER "runtime.systemstack_switch"

/* The frames of asmcgocall and cgocall, which lie between C and a goroutine's saved sp. */
#define CGO_FRAMES_SIZE_MAX 64

/* Carries on where the goroutine left off. */
static enum trace_end resume(struct trace *trace, const struct goroutine *goroutine)
{
    size_t first = trace->steps.count;
    trace->cursor = goroutine->cursor;
    enum trace_end end = trace_run(trace);
    struct trace_step *step = trace->steps.items + first;
    if (trace->steps.count > first &&
        strcmp(go_place_function(step->place)->name, SWITCH_MARKER) == 0)
        memmove(step, step + 1, (--trace->steps.count - first) * sizeof *step);
    return end;
}

/* Where the callers of the last step start in the kernel's chain; 0 if that cannot be told. */
static size_t find_callers(const struct trace *trace)
{
    const struct capture *capture = trace->copy;
    for (size_t i = 0; i < capture->chain_depth; i++)
        if (capture->chain[i] == trace->cursor.pc)
            return i + 1;
    /* A callee that has not linked its frame yet, or never does, hides its own return address. */
    bool only_go = extent_has(trace->table->code, capture->registers.value[CPU_PC]);
    if (trace->steps.count > (only_go ? 2 : 1))
        return 0;
    for (size_t i = 1; i < capture->chain_depth; i++)
        if (extent_has(trace->table->code, capture->chain[i]))
            return i;
    return 0;
}

/*
 * A sample has a copy of one stack only. But Go keeps its frame pointers linked across a switch,
 * and the kernel has followed them. They are of less use elsewhere, since leaves have none.
 */
static bool follow_chain(struct trace *trace)
{
    size_t next = find_callers(trace);
    size_t count = trace->steps.count;
    /* With no frame, as is systemstack up to Go 1.20, it hides its caller likewise. */
    if (array_last(&trace->steps)->place->frame_size == 0)
        trace_add_gap(trace);
    for (bool in_call = true; next && next < trace->copy->chain_depth; next++) {
        const struct go_place *place = trace_add(trace, trace->copy->chain[next], in_call);
        if (!place)
            break;
        if (place->role == ROLE_ROOT)
            return true;
        in_call = place->role != ROLE_INTERRUPT;
    }
    trace->steps.count = count;
    return false;
}

/*
 * C code may use the frame pointer for other things, which breaks the chain. If the goroutine is in
 * C now, and as deep as it was in the sample, then this is most likely the same call.
 */
static bool is_in_same_call(const struct goroutine *goroutine, const struct registers *at_switch)
{
    return goroutine->status == G_SYSCALL && registers_know(at_switch, CPU_FP) &&
           goroutine->cursor.sp - at_switch->value[CPU_FP] <= CGO_FRAMES_SIZE_MAX;
}

static enum trace_end cross_switch(struct trace *trace, struct scheduler *scheduler, pid_t tid,
                                   const struct registers *registers)
{
    bool at_rest = trace->copy->off_cpu;
    if (follow_chain(trace))
        return TRACE_ROOT;
    struct goroutine goroutine;
    if (!scheduler_begin(scheduler) || !scheduler_current(scheduler, tid, &goroutine) ||
        !(at_rest || is_in_same_call(&goroutine, registers)))
        return TRACE_SWITCH;
    size_t first = trace->steps.count;
    trace->beyond = &scheduler->reader;
    enum trace_end end = resume(trace, &goroutine);
    for (size_t i = first; !at_rest && i < trace->steps.count; i++)
        trace->steps.items[i].uncertain = true;
    return end;
}

/* Adds the frames of C or the vDSO on top, if any. False if no Go code lies under them. */
static bool walk_native(struct pclntab *table, struct unwinder *unwinder,
                        const struct capture *capture, struct registers *registers,
                        struct stack_builder *builder)
{
    return extent_has(table->code, registers->value[CPU_PC]) ||
           unwinder_walk(unwinder, capture, table->code, registers, builder) == UNWIND_FOREIGN_CODE;
}

bool go_walk_thread(struct pclntab *table, struct scheduler *scheduler, struct unwinder *unwinder,
                    pid_t tid, const struct capture *capture, struct stack_builder *builder)
{
    struct registers registers = capture->registers;
    size_t depth = builder->frames.count;
    if (!walk_native(table, unwinder, capture, &registers, builder))
        return true;

    pclntab_begin(table);
    reader_forget(&scheduler->reader);
    bool on_top = builder->frames.count == depth;
    bool has_link = on_top && registers_know(&registers, CPU_LINK);
    struct trace trace = {
        .table = table,
        .copy = capture,
        .beyond = capture->off_cpu ? &scheduler->reader : NULL,
        .cursor = {registers.value[CPU_PC], registers.value[CPU_SP],
                   has_link ? registers.value[CPU_LINK] : 0, .in_call = !on_top},
    };
    enum trace_end end = trace_run(&trace);
    if (end == TRACE_SWITCH)
        end = cross_switch(&trace, scheduler, tid, &registers);
    bool is_go = trace.steps.count > 0;
    if (is_go)
        trace_build(&trace, end, SHOW_RUNTIME, builder);
    else
        stack_builder_rewind(builder, depth);
    array_free(&trace.steps);
    return is_go;
}
