#include <elf.h>

#include "runtime/go/cpu.h"

#define OPCODE_CALL 0xe8

const struct go_cpu go_cpu = {EM_X86_64, 0};

bool go_cpu_step(struct trace *trace, const struct go_place *place)
{
    uint64_t slot = trace->cursor.sp + place->frame_size;
    trace->cursor.sp = slot + WORD;
    return trace_word(trace, slot, &trace->cursor.pc);
}

uint64_t go_cpu_callee(struct pclntab *table, uint64_t return_address)
{
    uint64_t displacement = return_address - sizeof(int32_t);
    return peek8(&table->reader, displacement - 1) == OPCODE_CALL
               ? return_address + peek_offset(&table->reader, displacement)
               : 0;
}
