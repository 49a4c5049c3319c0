#include "native/cfi.h"

#include <libunwind.h>
#include <string.h>

/* An address that is not canonical, at which libunwind is shown a table that htt built. */
#define OWN_TABLE UINT64_C(0x4000000000000000)
#define WINDOW 4096

/* A record can hold a program, and a program can loop. */
#define READS_PER_STEP_MAX 1000000

/* Exported for libunwind's own helper libraries, but declared in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *,
                               int, void *);

struct cfi {
    struct space *space;
    const struct memory *memory;
    unw_addr_space_t libunwind;
    uint64_t generation; /* of the space, when libunwind's cache was last emptied */

    unw_cursor_t cursor;
    const struct capture *capture;
    struct registers first;
    const unwind_index *own_table; /* during a search */
    unsigned reads;
    enum cfi_step obstacle; /* what an accessor last refused */

    struct capture window; /* on a resting thread's stack, beyond its capture */
    unsigned char window_bytes[WINDOW + sizeof(uint64_t)];
};

bool cfi_stack_word(struct cfi *cfi, uint64_t address, uint64_t *word)
{
    if (capture_word(cfi->capture, address, word) || capture_word(&cfi->window, address, word))
        return true;
    if (!cfi->capture->at_rest)
        return false; /* it has run on: what is there now could make a false stack look whole */
    cfi->window.address = address - address % WINDOW;
    cfi->window.size = cfi->memory->read(cfi->memory, cfi->window.address, cfi->window_bytes,
                                         sizeof cfi->window_bytes);
    return capture_word(&cfi->window, address, word);
}

static bool own_table_word(const unwind_index *table, uint64_t address, uint64_t *word)
{
    struct capture view = {
        .address = OWN_TABLE,
        .size = table->count * sizeof *table->items,
        .bytes = (const unsigned char *)table->items,
    };
    return capture_word(&view, address, word);
}

static bool read_word(struct cfi *cfi, uint64_t address, uint64_t *word)
{
    if (capture_word(cfi->capture, address, word))
        return true;
    if (cfi->own_table && own_table_word(cfi->own_table, address, word))
        return true;
    const struct mapping *mapping = maps_find(space_maps(cfi->space), address);
    if (mapping && (mapping->inode || mapping->executable))
        return space_read(cfi->space, address, word, sizeof *word);
    if (cfi_stack_word(cfi, address, word))
        return true;
    cfi->obstacle = CFI_PAST_COPY;
    return false;
}

static int access_memory(unw_addr_space_t unused, unw_word_t address, unw_word_t *word, int write,
                         void *context)
{
    (void)unused;
    struct cfi *cfi = context;
    bool allowed = !write && ++cfi->reads <= READS_PER_STEP_MAX;
    return allowed && read_word(cfi, address, word) ? 0 : -UNW_EINVAL;
}

/* libunwind numbers registers as DWARF does. Refusing an unknown one keeps it from guessing. */
static int access_register(unw_addr_space_t unused, unw_regnum_t which, unw_word_t *value,
                           int write, void *context)
{
    (void)unused;
    struct cfi *cfi = context;
    if (write || !registers_know(&cfi->first, (unsigned)which)) {
        cfi->obstacle = which == CPU_FP ? CFI_NEEDS_FP : CFI_FAILED;
        return -UNW_EBADREG;
    }
    *value = cfi->first.value[which];
    return 0;
}

static int search_module(struct cfi *cfi, const struct module *module, unw_word_t pc,
                         unw_proc_info_t *info, int need_unwind_info)
{
    unw_dyn_info_t table = {
        .start_ip = module->first.start,
        .end_ip = module->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti.segbase = module->table_base,
        .u.rti.table_data = module->table_address ? module->table_address : OWN_TABLE,
        .u.rti.table_len = module->table_entries, /* in words, and an entry is one word */
    };
    cfi->own_table = &module->own_table;
    int result = search_unwind_table(cfi->libunwind, pc, &table, info, need_unwind_info, cfi);
    cfi->own_table = NULL;
    return result;
}

/* Never answers UNW_ENOINFO, upon which libunwind would guess at a frame pointer unasked. */
static int find_record(unw_addr_space_t unused, unw_word_t pc, unw_proc_info_t *info,
                       int need_unwind_info, void *context)
{
    (void)unused;
    struct cfi *cfi = context;
    const struct module *module = space_module_at(cfi->space, pc);
    if (module && module->table_entries &&
        search_module(cfi, module, pc, info, need_unwind_info) == 0)
        return 0;
    cfi->obstacle = CFI_NO_RECORD;
    return -UNW_EINVAL;
}

/* libunwind frees the records that its own search returns. */
static void put_record(unw_addr_space_t unused, unw_proc_info_t *info, void *context)
{
    (void)unused, (void)info, (void)context;
}

static int find_registered_code(unw_addr_space_t unused, unw_word_t *list, void *context)
{
    (void)unused, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

struct cfi *cfi_create(struct space *space, const struct memory *memory)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_record,
        .put_unwind_info = put_record,
        .get_dyn_info_list_addr = find_registered_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    struct cfi *cfi = NEW(struct cfi);
    cfi->space = space;
    cfi->memory = memory;
    cfi->window.bytes = cfi->window_bytes;
    cfi->libunwind = alloc_checked(unw_create_addr_space(&accessors, 0));
    unw_set_caching_policy(cfi->libunwind, UNW_CACHE_GLOBAL);
    return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
    unw_destroy_addr_space(cfi->libunwind);
    free(cfi);
}

void cfi_start(struct cfi *cfi, const struct capture *capture, const struct registers *registers,
               bool in_call)
{
    cfi->capture = capture;
    cfi->window.size = 0;
    cfi->first = *registers;
    cfi->first.value[CPU_PC] -= in_call; /* libunwind takes the first pc as it is */
    unw_init_remote(&cfi->cursor, cfi->libunwind, cfi);
}

static void read_caller(struct cfi *cfi, struct registers *registers)
{
    static const unsigned wanted[] = {CPU_PC, CPU_SP, CPU_FP};
    registers->known = 0;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        unw_word_t value;
        if (unw_get_reg(&cfi->cursor, (unw_regnum_t)wanted[i], &value) == 0)
            registers_set(registers, wanted[i], value);
    }
}

enum cfi_step cfi_step(struct cfi *cfi, struct registers *registers)
{
    if (cfi->generation != space_generation(cfi->space))
        unw_flush_cache(cfi->libunwind, 0, 0);
    cfi->generation = space_generation(cfi->space);
    cfi->reads = 0;
    cfi->obstacle = CFI_FAILED;

    int result = unw_step(&cfi->cursor);
    if (result <= 0)
        return result == 0 ? CFI_AT_ROOT : cfi->obstacle;
    read_caller(cfi, registers);
    return unw_is_signal_frame(&cfi->cursor) > 0 ? CFI_STEPPED_PAST_SIGNAL : CFI_STEPPED;
}

bool cfi_function(struct cfi *cfi, uint64_t address, uint64_t *start, uint64_t *end)
{
    unw_proc_info_t info = {0};
    cfi->reads = 0;
    bool found = find_record(cfi->libunwind, address, &info, 0, cfi) == 0;
    *start = info.start_ip;
    *end = info.end_ip;
    return found;
}
