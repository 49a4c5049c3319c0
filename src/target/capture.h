/* A thread at one instant: some of its registers and a copy of its stack. Walkers read only this.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* By their DWARF numbers on x86-64, the only CPU whose stacks htt walks. */
enum cpu_register {
    CPU_RAX = 0,
    CPU_FP = 6,
    CPU_SP = 7,
    CPU_R13 = 13,
    CPU_PC = 16,
    CPU_REGISTER_COUNT,
};

struct registers {
    uint64_t value[CPU_REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

static inline bool registers_know(const struct registers *registers, unsigned which)
{
    return which < CPU_REGISTER_COUNT && (registers->known >> which & 1);
}

static inline void registers_set(struct registers *registers, unsigned which, uint64_t value)
{
    registers->value[which] = value;
    registers->known |= 1U << which;
}

struct capture {
    /* All of them from perf or ptrace. Of a thread at rest the kernel tells only sp and pc. */
    struct registers registers;

    /* The thread has not run since the copy, so what else is read of it belongs to this instant. */
    bool off_cpu;

    int64_t time; /* on clock_now(), for a thread that has run on since */

    uint64_t address; /* of the first byte copied */
    size_t size;
    const unsigned char *bytes;
};

/* False if the word lies outside the copy. */
bool capture_word(const struct capture *capture, uint64_t address, uint64_t *word);
