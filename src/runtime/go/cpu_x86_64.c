#include <elf.h>

#include "runtime/go/cpu.h"

const struct go_cpu go_cpu = {EM_X86_64, 0};

bool go_cpu_step(struct trace *trace, const struct go_place *place)
{
    uint64_t slot = trace->cursor.sp + place->frame_size;
    trace->cursor.sp = slot + WORD;
    return trace_word(trace, slot, &trace->cursor.pc);
}
