/*
 * For libFuzzer: each input is all the memory of a Go program, with its runtime.moduledata first.
 * Addresses wrap around, so that every offset and pointer in it leads somewhere.
 */
#include "fuzz.h"

#include "runtime/go/goroutines.h"

#define MODULE_ADDRESS 0x100000
#define PICKS 4
#define SCAN_MAX 4096

struct wrapping_memory {
    struct memory memory;
    const uint8_t *data;
    size_t size;
};

static size_t read_wrapping(const struct memory *memory, uint64_t address, void *buffer,
                            size_t size)
{
    const struct wrapping_memory *wrapping = (const struct wrapping_memory *)memory;
    if (address >> 63)
        return 0;
    size_t offset = (address - MODULE_ADDRESS) % wrapping->size;
    for (size_t done = 0, part; done < size; done += part, offset = 0) {
        part = MIN(size - done, wrapping->size - offset);
        memcpy((char *)buffer + done, wrapping->data + offset, part);
    }
    return size;
}

static void walk(struct pclntab *table, struct reader *reader)
{
    struct trace trace = {
        .table = table,
        .copy = &(struct capture){0},
        .beyond = reader,
        .cursor = {.pc = table->code.start, .sp = table->code.end},
    };
    pclntab_begin(table);
    enum trace_end end = trace_run(&trace);
    array_each (step, &trace.steps)
        fuzz_require(
            !step->place ||
            extent_has((struct extent){step->place->entry, step->place->end}, step->address));
    struct stack_builder builder = {0};
    trace_build(&trace, end, SHOW_RUNTIME, &builder);
    fuzz_require(end == TRACE_ROOT || builder.truncated);
    stack_builder_discard(&builder);
    array_free(&trace.steps);
}

static bool is_small(const struct go_program *program, unsigned offset)
{
    struct extent extent = go_program_extent(program, offset);
    return extent.end - extent.start <= SCAN_MAX;
}

/* The search hardly ever succeeds, so what it would have found is made up. */
static void list(struct pclntab *table, struct scheduler *scheduler)
{
    const struct go_program *program = scheduler->program;
    if (is_small(program, program->layout->module_types) && is_small(program, MODULE_BSS) &&
        is_small(program, MODULE_DATA))
        scheduler_begin(scheduler);
    scheduler->at =
        (struct go_types){.g = {0, 16, 24, 48, 56, 64, 72, 80, 88, 96, .runs = 81, .size = 104},
                          .gobuf = {0, 8, 16, 16}};
    scheduler->reason_table = MODULE_ADDRESS;
    struct goroutine_source source = {.table = table, .scheduler = scheduler};
    struct g_list all = {MODULE_ADDRESS + WORD * 2, PICKS};
    AUTO_RELEASE const struct tasks *tasks = goroutines_list(&source, all, PICKS, NULL);
    fuzz_require(tasks_count(tasks) <= PICKS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < WORD)
        return 0;
    struct wrapping_memory memory = {{read_wrapping}, data, size};
    const struct go_program program = {
        &memory.memory, go_layout_for(data[size - 1] % 2 ? "go1.19" : "go1.26"), MODULE_ADDRESS};
    struct pclntab table;
    struct scheduler scheduler;
    pclntab_init(&table, &program);
    scheduler_init(&scheduler, &program);
    walk(&table, &scheduler.reader);
    list(&table, &scheduler);
    scheduler_deinit(&scheduler);
    pclntab_deinit(&table);
    return 0;
}
