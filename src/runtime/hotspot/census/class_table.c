#include "runtime/hotspot/census/class_table.h"

#include <string.h>

#include "runtime/hotspot/census/loaders.h"
#include "runtime/hotspot/census/unexported.h"

/* In `listed`, for a class that has not been needed yet, and for one that could not be read. */
static struct object_class unread, unreadable;

static void read_lists(struct class_table *table)
{
    struct loader_cursor cursor = loaders_begin(table->heap);
    while (loaders_next(&cursor)) {
        /* New classes go to the front of a list, so all behind a known one are known. */
        for (uint64_t klass; (klass = loader_next_class(&cursor));) {
            if (map_get(&table->listed, klass))
                break;
            map_put(&table->listed, klass, &unread);
        }
    }
    table->stale = false;
}

struct class_table *class_table_create(struct heap *heap)
{
    struct class_table *table = NEW(struct class_table);
    table->heap = heap;
    read_lists(table);
    return table;
}

void class_table_destroy(struct class_table *table)
{
    if (!table)
        return;
    array_each (class, &table->seen)
        free(*class);
    array_free(&table->seen);
    map_clear(&table->listed, NULL);
    free(table);
}

void class_table_expect_more(struct class_table *table)
{
    table->stale = true;
}

static bool is_filler(const char *name)
{
    /* JDK 21 renamed the array in an update. */
    static const char *const fillers[] = {
        "[Ljdk.internal.vm.FillerElement;",
        "Ljdk.internal.vm.FillerArray;",
        "jdk.internal.vm.FillerObject",
    };
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (strcmp(name, fillers[i]) == 0)
            return true;
    return false;
}

static void choose_sizing(struct vm *vm, struct object_class *class)
{
    if (class->shape < 0) {
        class->sizing = SIZING_ARRAY;
        class->size_offset = vm->compact_headers ? 8 : vm->compressed_classes ? 12 : 16;
    } else if (strcmp(class->java->name, "java.lang.Class") == 0) {
        class->sizing = SIZING_MIRROR;
        class->size_offset = peek32(&vm->reader, vm->at.mirror_size);
    } else if (strcmp(class->java->name, "jdk.internal.vm.StackChunk") == 0) {
        class->sizing = SIZING_CHUNK;
        class->size_offset = class_field_offset(vm, class->java, "size");
    }
}

static struct object_class *read_class(struct class_table *table, uint64_t klass)
{
    const struct java_class *java = classes_at(table->heap->classes, klass);
    if (!java)
        return &unreadable;
    struct object_class *class = NEW(struct object_class);
    *class = (struct object_class){
        .java = java,
        .index = (uint32_t)table->seen.count,
        .shape = java->shape,
        .filler = is_filler(java->name),
    };
    choose_sizing(table->heap->vm, class);
    array_push(&table->seen, class);
    return class;
}

static uint64_t klass_of(const struct heap *heap, uint64_t word)
{
    return heap->vm->compressed_classes ? heap->class_base + (word << heap->class_shift) : word;
}

const struct class_entry *class_table_search(struct class_table *table, uint64_t word)
{
    uint64_t klass = klass_of(table->heap, word);
    struct object_class *class = word ? map_get(&table->listed, klass) : NULL;
    if (class == &unread) {
        class = read_class(table, klass);
        map_put(&table->listed, klass, class);
    }
    if (!class || class == &unreadable)
        return NULL;
    uint64_t fixed_size = class->sizing == SIZING_FIXED ? shape_instance_size(class->shape) : 0;
    struct class_entry *entry = &table->cache[class_cache_slot(word)];
    *entry = (struct class_entry){word, class, fixed_size};
    return entry;
}

bool class_table_catch_up(struct class_table *table, uint64_t word)
{
    if (!table->stale || !classes_at(table->heap->classes, klass_of(table->heap, word)))
        return false;
    read_lists(table);
    return class_table_find(table, word) != NULL;
}
