/* Words of the stack that is being unwound: from its copy, and past that if the thread rests. */
#pragma once

#include "target/capture.h"
#include "target/memory.h"

#define STACK_WINDOW_SIZE 4096

struct stack_reader {
    const struct memory *memory;
    const struct capture *capture;
    struct capture window; /* the part beyond the capture that was last read */
    unsigned char window_bytes[STACK_WINDOW_SIZE + sizeof(uint64_t)];
};

void stack_reader_start(struct stack_reader *reader, const struct capture *capture);
bool stack_reader_word(struct stack_reader *reader, uint64_t address, uint64_t *word);
