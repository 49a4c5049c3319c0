/* All that depends on the CPU. One cpu_*.c is built. */
#pragma once

#include <sys/types.h>

#include "target/capture.h"
#include "target/syscall.h"

struct call_number {
    long number;
    enum call_kind kind;
};

/* The system calls that only some CPUs have. It ends with a CALL_OTHER. */
extern const struct call_number cpu_calls[];

/* The registers to ask perf for; 0 on a CPU whose stacks htt cannot walk. */
extern const uint64_t cpu_perf_mask;

/* `values` has one word for each bit of that mask, lowest first. */
void cpu_registers_from_perf(const uint64_t *values, struct registers *registers);

/* Of a thread in a ptrace stop. */
bool cpu_registers_from_ptrace(pid_t tid, struct registers *registers);
