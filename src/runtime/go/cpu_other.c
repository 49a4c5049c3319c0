#include <elf.h>

#include "runtime/go/cpu.h"

const struct go_cpu go_cpu = {EM_NONE, 0};

bool go_cpu_step(struct trace *trace, const struct go_place *place)
{
    (void)trace, (void)place;
    return false;
}

uint64_t go_cpu_callee(struct pclntab *table, uint64_t return_address)
{
    (void)table, (void)return_address;
    return 0;
}
