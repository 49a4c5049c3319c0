#include "runtime/hotspot/census/marking.h"

#include "runtime/hotspot/census/unexported.h"

/* The marker keeps its bitmaps within this many bytes of its start. */
#define MARKER_SEARCH 1024
#define HEAP_SEARCH_MAX 4096

static bool is_bitmap(const struct marking *marking, uint64_t address)
{
    struct vm *vm = marking->vm;
    struct mark_bitmap bitmap;
    uint64_t heap_words = peek64(&vm->reader, vm->heap + vm->at.heap_reserved + WORD);
    return peek(&vm->reader, address, &bitmap, sizeof bitmap) &&
           bitmap.heap_start == marking->heap_start && bitmap.heap_words == heap_words &&
           bitmap.shift < 8 && WORD << bitmap.shift == vm->object_alignment &&
           peek64(&vm->reader, address + mark_bits_offset(vm->jdk) + WORD) ==
               heap_words >> bitmap.shift;
}

/*
 * G1's marker is not in the tables. It holds two bitmaps and then, side by side, pointers to the
 * previous one and the next. An earlier such pair belongs to another of its members.
 */
static void search_marker(struct marking *marking, uint64_t marker)
{
    struct reader *reader = &marking->vm->reader;
    for (uint64_t slot = marker; slot - marker < MARKER_SEARCH; slot += WORD) {
        uint64_t previous = peek64(reader, slot);
        uint64_t next = peek64(reader, slot + WORD);
        if (previous == next || previous - marker >= MARKER_SEARCH ||
            next - marker >= MARKER_SEARCH)
            continue;
        for (uint64_t fields = 0; fields <= WORD; fields += WORD) {
            if (is_bitmap(marking, previous + fields) && is_bitmap(marking, next + fields)) {
                marking->previous = slot;
                marking->fields = fields;
            }
        }
    }
}

void marking_init(struct marking *marking, struct vm *vm)
{
    *marking = (struct marking){
        .vm = vm,
        .heap_start = peek64(&vm->reader, vm->heap + vm->at.heap_reserved),
        .shift = (unsigned)__builtin_ctz(vm->object_alignment),
        .top_in_region = g1_marked_top_offset(vm->jdk, vm->at.g1_region_size),
    };
    if (vm->collector != COLLECTOR_G1 || !marking->top_in_region)
        return;
    uint64_t size = MIN(vm->at.g1_heap_size, HEAP_SEARCH_MAX);
    for (uint64_t offset = 0; offset < size && !marking->previous; offset += WORD)
        search_marker(marking, peek64(&vm->reader, vm->heap + offset));
}

uint64_t marking_bits(const struct marking *marking)
{
    if (!marking->previous)
        return 0;
    struct reader *reader = &marking->vm->reader;
    uint64_t bitmap = peek64(reader, marking->previous) + marking->fields;
    return peek64(reader, bitmap + mark_bits_offset(marking->vm->jdk));
}

uint64_t marking_top(const struct marking *marking, uint64_t region, uint64_t bottom, uint64_t top)
{
    uint64_t marked = peek64(&marking->vm->reader, region + marking->top_in_region);
    return marked > bottom && marked <= top && marked % WORD == 0 ? marked : 0;
}

void marking_use(struct marking *marking, uint64_t bits)
{
    marking->bits = bits;
    marking->word_index = UINT64_MAX;
}

uint64_t marking_read_word(struct marking *marking, uint64_t index)
{
    marking->word_index = index;
    marking->word = peek64(&marking->vm->reader, marking->bits + index * WORD);
    return marking->word;
}

uint64_t marking_next(struct marking *marking, uint64_t address, uint64_t limit)
{
    unsigned shift = marking->shift;
    while (address < limit) {
        uint64_t marks = marking_from(marking, address);
        if (marks)
            return MIN(address + ((uint64_t)__builtin_ctzll(marks) << shift), limit);
        address += (64 - ((address - marking->heap_start) >> shift) % 64) << shift;
    }
    return limit;
}
