/*
 * A frame has its return address in its lowest word, and its caller's frame pointer just below
 * that. A frame pointer is the address of that saved one, so it is one word less than sp.
 */
#include <elf.h>

#include "runtime/go/cpu.h"

#define INSTRUCTION_SIZE 4
#define OPCODE_BL 0x25  /* the top six bits; the rest count instructions, with a sign */
#define SEARCH_MAX 4096 /* bytes of code: the runtime's callers of system calls are short */

/* What a signal handler pushes to fake a call: the link register, aligned. */
#define INTERRUPT_FRAME_SIZE 16

const struct go_cpu go_cpu = {EM_AARCH64, WORD};

uint64_t go_cpu_callee(struct pclntab *table, uint64_t return_address)
{
    uint64_t address = return_address - INSTRUCTION_SIZE;
    uint32_t instruction = peek32(&table->reader, address);
    if (instruction >> 26 != OPCODE_BL)
        return 0;
    return address + (uint64_t)(int64_t)((int32_t)(instruction << 6) >> 4);
}

/*
 * The kernel does not tell the link register of a sleeping thread, and the stubs of system calls do
 * not save it. But the frame on top is their caller's, whose own return address follows a call that
 * names it. This gives the return address of its one call of the stub, or 0.
 */
static uint64_t deduce_link(struct trace *trace, const struct go_place *stub)
{
    uint64_t outer;
    if (!trace_word(trace, trace->cursor.sp, &outer))
        return 0;
    const struct go_place *caller = pclntab_place(trace->table, go_cpu_callee(trace->table, outer));
    if (!caller || caller->end - caller->entry > SEARCH_MAX)
        return 0;
    uint64_t link = 0;
    for (uint64_t address = caller->entry; address < caller->end; address += INSTRUCTION_SIZE) {
        if (go_cpu_callee(trace->table, address + INSTRUCTION_SIZE) != stub->entry)
            continue;
        trace->cursor.uncertain = link != 0;
        link = link ? link : address + INSTRUCTION_SIZE;
    }
    return link;
}

static bool skip_unknown_caller(struct trace *trace)
{
    struct go_cursor *cursor = &trace->cursor;
    uint64_t fp;
    if (!trace_word(trace, cursor->sp, &cursor->pc) || !trace_word(trace, cursor->sp - WORD, &fp) ||
        fp < cursor->sp)
        return false;
    cursor->sp = fp + WORD;
    trace_add_gap(trace);
    return true;
}

bool go_cpu_step(struct trace *trace, const struct go_place *place)
{
    struct go_cursor *cursor = &trace->cursor;
    uint64_t link = cursor->link;
    cursor->link = 0;
    if (place->frame_size == 0) {
        cursor->pc = link ? link : deduce_link(trace, place);
        return cursor->pc || skip_unknown_caller(trace);
    }
    if (!trace_word(trace, cursor->sp, &cursor->pc))
        return false;
    cursor->sp += place->frame_size;
    if (place->role != ROLE_INTERRUPT)
        return true;
    cursor->sp += INTERRUPT_FRAME_SIZE;
    return trace_word(trace, cursor->sp - INTERRUPT_FRAME_SIZE, &cursor->link);
}
