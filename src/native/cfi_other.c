/* On a CPU whose stacks htt cannot walk, libunwind is not linked and no step succeeds. */
#include "native/cfi.h"

struct cfi *cfi_create(struct address_space *space, const struct memory *memory)
{
    (void)space, (void)memory;
    return NULL;
}

void cfi_destroy(struct cfi *cfi)
{
    (void)cfi;
}

void cfi_start(struct cfi *cfi, const struct capture *capture, const struct registers *registers,
               bool in_call)
{
    (void)cfi, (void)capture, (void)registers, (void)in_call;
}

enum cfi_step cfi_step(struct cfi *cfi, struct registers *registers)
{
    (void)cfi, (void)registers;
    return CFI_FAILED;
}

bool cfi_stack_word(struct cfi *cfi, uint64_t address, uint64_t *word)
{
    (void)cfi, (void)address;
    *word = 0;
    return false;
}

bool cfi_function(struct cfi *cfi, uint64_t address, uint64_t *start, uint64_t *end)
{
    (void)cfi;
    *start = *end = address;
    return false;
}
