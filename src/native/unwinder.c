#include "native/unwinder.h"

#include "base/text.h"
#include "native/cfi.h"
#include "native/prologue.h"

#define WORD 8
#define FEW_RECORDS 64 /* with more, a gap in the tables is an exception and no news */
#define FUNCTION_SIZE_MAX (256 * 1024)
#define STACK_ARGUMENTS_MAX 128 /* bytes that a caller may have pushed below its frame */

struct unwinder {
    struct address_space *space;
    struct cfi *cfi;
    bool with_lines;
    const char *module_without_tables;
};

struct walk {
    struct unwinder *unwinder;
    const struct capture *capture;
    struct registers *registers; /* of the frame that it has reached */
    bool in_call;                /* that frame's pc is a return address */
    struct stack_builder *builder;
};

struct unwinder *unwinder_create(struct address_space *space, const struct memory *memory)
{
    struct unwinder *unwinder = NEW(struct unwinder);
    unwinder->space = space;
    unwinder->cfi = cfi_create(space, memory);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    cfi_destroy(unwinder->cfi);
    shared_release(unwinder->module_without_tables);
    free(unwinder);
}

void unwinder_set_detail(struct unwinder *unwinder, bool with_lines)
{
    unwinder->with_lines = with_lines;
}

const char *unwinder_module_without_tables(const struct unwinder *unwinder)
{
    return unwinder->module_without_tables;
}

/* A return address can lie past the end of its function, or in the next line. */
static uint64_t place_of(const struct walk *walk)
{
    return walk->registers->value[CPU_PC] - walk->in_call;
}

static void restart(struct walk *walk)
{
    cfi_start(walk->unwinder->cfi, walk->capture, walk->registers, walk->in_call);
}

/* Whether the word at `slot` on the stack is an address that follows a call. */
static bool read_return(const struct walk *walk, uint64_t slot, uint64_t *address, uint64_t *callee)
{
    struct address_space *space = walk->unwinder->space;
    unsigned char around[CALL_LENGTH_MAX + TRAMPOLINE_LENGTH];
    if (slot % WORD || slot < walk->registers->value[CPU_SP] ||
        !cfi_stack_word(walk->unwinder->cfi, slot, address))
        return false;
    const struct mapping *code = maps_find(address_space_maps(space), *address);
    if (!code || !code->executable)
        return false;
    *callee = 0;
    return !code->inode || /* generated code changes, so it cannot be read through the cache */
           (address_space_read(space, *address - CALL_LENGTH_MAX, around, sizeof around) &&
            (follows_call(around, *address, callee) ||
             is_signal_trampoline(around + CALL_LENGTH_MAX)));
}

static bool measure_frame(const struct walk *walk, uint64_t *function, uint64_t *frame_size)
{
    uint64_t end;
    if (!cfi_function(walk->unwinder->cfi, place_of(walk), function, &end) ||
        end - *function > FUNCTION_SIZE_MAX)
        return false;
    size_t size = end - *function;
    AUTO_FREE unsigned char *code = alloc_resize(NULL, size, 1);
    return address_space_read(walk->unwinder->space, *function, code, size) &&
           prologue_frame_size(code, size, frame_size);
}

/*
 * The prologue says where the frame pointer is, unless arguments were pushed for the call. A slot
 * further up counts only if it returns from a call of this very function: stale frames abound.
 */
static bool recover_frame_pointer(struct walk *walk)
{
    uint64_t function;
    uint64_t frame_size;
    if (!measure_frame(walk, &function, &frame_size))
        return false;
    uint64_t expected = walk->registers->value[CPU_SP] + frame_size;
    for (uint64_t fp = expected; fp - expected <= STACK_ARGUMENTS_MAX; fp += 16) {
        uint64_t address;
        uint64_t callee;
        if (read_return(walk, fp + WORD, &address, &callee) &&
            (fp == expected || callee == function)) {
            registers_set(walk->registers, CPU_FP, fp);
            return true;
        }
    }
    return false;
}

static void return_through(struct walk *walk, uint64_t slot, uint64_t address)
{
    walk->registers->known &= 1U << CPU_FP;
    registers_set(walk->registers, CPU_PC, address);
    registers_set(walk->registers, CPU_SP, slot + WORD);
    walk->in_call = true;
    restart(walk);
}

static bool step_by_frame_pointer(struct walk *walk)
{
    uint64_t fp = walk->registers->value[CPU_FP];
    uint64_t address;
    uint64_t callee;
    if (!registers_know(walk->registers, CPU_FP) ||
        !read_return(walk, fp + WORD, &address, &callee) ||
        !cfi_stack_word(walk->unwinder->cfi, fp, &walk->registers->value[CPU_FP]))
        return false;
    return_through(walk, fp + WORD, address);
    return true;
}

/* A function that has pushed nothing has, on top of the stack, the return from a call to itself. */
static bool step_out_of_leaf(struct walk *walk, const struct module *module)
{
    uint64_t sp = walk->registers->value[CPU_SP];
    uint64_t address;
    uint64_t callee;
    if (walk->in_call || !read_return(walk, sp, &address, &callee) || !callee ||
        callee != module_symbol_start(module, place_of(walk)))
        return false;
    return_through(walk, sp, address);
    return true;
}

static enum cfi_step step_by_tables(struct walk *walk)
{
    uint64_t sp = walk->registers->value[CPU_SP];
    enum cfi_step step = cfi_step(walk->unwinder->cfi, walk->registers);
    if (step == CFI_NEEDS_FP && recover_frame_pointer(walk)) {
        restart(walk);
        step = cfi_step(walk->unwinder->cfi, walk->registers);
    }
    if (step == CFI_STEPPED && walk->registers->value[CPU_SP] < sp)
        return CFI_FAILED;
    if (step == CFI_STEPPED || step == CFI_STEPPED_PAST_SIGNAL)
        walk->in_call = step == CFI_STEPPED;
    return step;
}

static enum unwind_end cut(const struct walk *walk, const char *reason)
{
    stack_builder_truncate(walk->builder, reason);
    return UNWIND_CUT;
}

static const char *explain(enum cfi_step obstacle)
{
    switch (obstacle) {
    case CFI_NO_RECORD:
        return "this code has no unwind tables";
    case CFI_NEEDS_FP:
        return "this frame's size is known only while it runs";
    case CFI_PAST_COPY:
        return "the copy of the stack ends here";
    default:
        return "the unwind tables lead nowhere";
    }
}

static bool step_without_tables(struct walk *walk)
{
    struct unwinder *unwinder = walk->unwinder;
    const struct module *module = address_space_module_at(unwinder->space, place_of(walk));
    if (!module)
        return false;
    if (module->table_entries < FEW_RECORDS && !unwinder->module_without_tables)
        unwinder->module_without_tables = label_from(text_base_name(module->first.path));
    return step_out_of_leaf(walk, module) || step_by_frame_pointer(walk);
}

static enum unwind_end walk_modules(struct walk *walk)
{
    struct unwinder *unwinder = walk->unwinder;
    for (;;) {
        uint64_t place = place_of(walk);
        if (!address_space_code_at(unwinder->space, place))
            return cut(walk, "the next address is not in any code");
        if (!address_space_module_at(unwinder->space, place))
            return UNWIND_FOREIGN_CODE;

        enum cfi_step step = step_by_tables(walk);
        /* The kernel makes a handler return to the very start of its trampoline. */
        place += step == CFI_STEPPED_PAST_SIGNAL;
        if (!address_space_add_frames(unwinder->space, place, unwinder->with_lines, walk->builder))
            return UNWIND_CUT;
        if (step == CFI_AT_ROOT)
            return UNWIND_ROOT;
        bool stepped = step == CFI_STEPPED || step == CFI_STEPPED_PAST_SIGNAL;
        if (!stepped && !(step == CFI_NO_RECORD && step_without_tables(walk)))
            return cut(walk, explain(step));
    }
}

enum unwind_end unwinder_walk(struct unwinder *unwinder, const struct capture *capture,
                              struct registers *registers, struct stack_builder *builder)
{
    bool in_call = registers->value[CPU_PC] != capture->registers.value[CPU_PC];
    struct walk walk = {unwinder, capture, registers, in_call, builder};
    restart(&walk);
    return walk_modules(&walk);
}

void unwinder_walk_all(struct unwinder *unwinder, const struct capture *capture,
                       struct stack_builder *builder)
{
    struct registers registers = capture->registers;
    struct walk walk = {unwinder, capture, &registers, false, builder};
    restart(&walk);
    while (walk_modules(&walk) == UNWIND_FOREIGN_CODE &&
           stack_builder_add(builder, &(struct frame){.kind = FRAME_NATIVE, .name = "[jit]"})) {
        if (!step_by_frame_pointer(&walk)) {
            cut(&walk, "generated code that keeps no frame pointer");
            return;
        }
    }
}
