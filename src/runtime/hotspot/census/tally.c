#include "runtime/hotspot/census/tally.h"

#include <string.h>

void tally_deinit(struct tally *tally)
{
    free(tally->amounts);
    array_free(&tally->present);
}

void tally_clear(struct tally *tally)
{
    array_each (class, &tally->present)
        tally->amounts[*class] = (struct amount){0};
    tally->present.count = 0;
}

__attribute__((cold)) static void admit(struct tally *tally, uint32_t class)
{
    if (class >= tally->capacity) {
        size_t capacity = 2 * ((size_t) class + 1);
        tally->amounts = alloc_resize(tally->amounts, capacity, sizeof *tally->amounts);
        memset(tally->amounts + tally->capacity, 0,
               (capacity - tally->capacity) * sizeof *tally->amounts);
        tally->capacity = capacity;
    }
    array_push(&tally->present, class);
}

void tally_add(struct tally *tally, uint32_t class, struct amount amount)
{
    if (class >= tally->capacity || !tally->amounts[class].instances)
        admit(tally, class);
    tally->amounts[class].instances += amount.instances;
    tally->amounts[class].bytes += amount.bytes;
}

void tally_count(struct tally *tally, const struct object *objects, size_t count)
{
    for (const struct object *object = objects; object < objects + count; object++)
        tally_add(tally, object->class->index, (struct amount){1, object->size});
}

struct amount tally_get(const struct tally *tally, uint32_t class)
{
    return class < tally->capacity ? tally->amounts[class] : (struct amount)
    {
        0
    };
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    array_each (class, &other->present)
        tally_add(tally, *class, other->amounts[*class]);
}

void tally_merge_packed(struct tally *tally, const packed_tally *packed)
{
    array_each (entry, packed)
        tally_add(tally, entry->class, entry->amount);
}

void tally_pack(const struct tally *tally, packed_tally *packed)
{
    array_free(packed);
    if (tally->present.count == 0)
        return;
    array_reserve(packed, tally->present.count);
    array_each (class, &tally->present)
        array_push(packed, (struct packed_amount){*class, tally->amounts[*class]});
}
