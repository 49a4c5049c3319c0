/* Instances and bytes by class. Classes are numbered by the `index` of their object_class. */
#pragma once

#include "runtime/hotspot/census/walker.h"

struct amount {
    uint64_t instances, bytes;
};

/* Has a place for every class, so counting is quick. A zeroed one is empty. */
struct tally {
    struct amount *amounts;
    size_t capacity;
    ARRAY(uint32_t) present; /* the classes whose amount is not zero */
};

/* Has only the classes that are present, so thousands can be kept. */
struct packed_amount {
    uint32_t class;
    struct amount amount;
} __attribute__((packed, aligned(4)));

typedef ARRAY(struct packed_amount) packed_tally;

void tally_deinit(struct tally *tally);
void tally_clear(struct tally *tally);

/* `amount` must have instances. */
void tally_add(struct tally *tally, uint32_t class, struct amount amount);

void tally_count(struct tally *tally, const struct object *objects, size_t count);

struct amount tally_get(const struct tally *tally, uint32_t class);

void tally_merge(struct tally *tally, const struct tally *other);
void tally_merge_packed(struct tally *tally, const packed_tally *packed);

/* Replaces what `packed` held. */
void tally_pack(const struct tally *tally, packed_tally *packed);
