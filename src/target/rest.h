/* Where the kernel holds a thread that is off the CPU, as /proc/PID/task/TID/syscall tells it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NO_SYSTEM_CALL (-1)

struct rest {
    long call; /* NO_SYSTEM_CALL in a page fault, or when stopped in its own code */
    uint64_t arguments[6];
    uint64_t sp, pc;
};

struct futex_wait {
    uint64_t address;
    uint32_t operation; /* with its flags */
    uint32_t value;
    bool timed;
};

/* False if the thread is not in a futex call. */
bool rest_futex(const struct rest *rest, struct futex_wait *futex);
