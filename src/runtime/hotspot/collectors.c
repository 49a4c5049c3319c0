#include "runtime/hotspot/collectors.h"

#include "runtime/hotspot/unexported.h"

#define Z_PARTITIONS_MAX 256

typedef void sizer(const struct vm_counters *counters, struct heap_usage *usage);

static uint64_t follow(struct vm *vm, uint64_t structure, uint64_t field)
{
    return structure ? peek64(&vm->reader, structure + field) : 0;
}

static void add_sizes(struct vm *vm, struct heap_usage *usage, uint64_t structure, uint64_t used,
                      uint64_t capacity)
{
    usage->used += follow(vm, structure, used);
    usage->capacity += follow(vm, structure, capacity);
}

/* A space that is filled from the bottom up. */
static void add_space(struct vm *vm, struct heap_usage *usage, uint64_t space)
{
    const struct layout *at = &vm->at;
    bool parallel = vm->collector == COLLECTOR_PARALLEL;
    uint64_t bottom = follow(vm, space, parallel ? at->parallel_bottom : at->space_bottom);
    usage->used += follow(vm, space, parallel ? at->parallel_top : at->space_top) - bottom;
    usage->capacity += follow(vm, space, parallel ? at->parallel_end : at->space_end) - bottom;
}

static void add_serial_young(struct vm *vm, struct heap_usage *usage)
{
    uint64_t young = follow(vm, vm->heap, vm->at.serial_young);
    add_space(vm, usage, follow(vm, young, vm->at.serial_eden));
    add_space(vm, usage, follow(vm, young, vm->at.serial_survivor));
}

static void size_serial(const struct vm_counters *counters, struct heap_usage *usage)
{
    struct vm *vm = counters->vm;
    /* JDK 8 has the two generations in an array. */
    uint64_t old = has(vm->at.serial_old) ? vm->at.serial_old : vm->at.serial_young + WORD;
    add_serial_young(vm, usage);
    add_space(vm, usage, follow(vm, follow(vm, vm->heap, old), vm->at.serial_tenured));
}

/* Its old generation is a set of free lists, which only the JVM adds up. */
static void size_cms(const struct vm_counters *counters, struct heap_usage *usage)
{
    if (!counters_have(counters, COUNTER_OLD_USED))
        return;
    add_serial_young(counters->vm, usage);
    usage->used += (uint64_t)counter_value(counters, COUNTER_OLD_USED);
    usage->capacity += (uint64_t)counter_value(counters, COUNTER_OLD_CAPACITY);
}

static void size_parallel(const struct vm_counters *counters, struct heap_usage *usage)
{
    struct vm *vm = counters->vm;
    uint64_t young = peek64(&vm->reader, vm->at.parallel_young);
    uint64_t old = peek64(&vm->reader, vm->at.parallel_old);
    add_space(vm, usage, follow(vm, young, vm->at.parallel_eden));
    add_space(vm, usage, follow(vm, young, vm->at.parallel_survivor));
    add_space(vm, usage, follow(vm, old, vm->at.parallel_tenured));
}

static void size_g1(const struct vm_counters *counters, struct heap_usage *usage)
{
    struct vm *vm = counters->vm;
    uint64_t sizes = follow(vm, vm->heap, vm->at.g1_monitoring);
    add_sizes(vm, usage, sizes, vm->at.g1_eden_used, vm->at.g1_eden_capacity);
    add_sizes(vm, usage, sizes, vm->at.g1_survivor_used, vm->at.g1_survivor_capacity);
    add_sizes(vm, usage, sizes, vm->at.g1_old_used, vm->at.g1_old_capacity);
}

static void size_shenandoah(const struct vm_counters *counters, struct heap_usage *usage)
{
    struct vm *vm = counters->vm;
    uint64_t whole = has(vm->at.shenandoah_generation)
                         ? follow(vm, vm->heap, vm->at.shenandoah_generation)
                         : vm->heap;
    usage->used = follow(vm, whole, vm->at.shenandoah_used);
    usage->capacity = follow(vm, vm->heap, vm->at.shenandoah_capacity);
}

static void size_z(const struct vm_counters *counters, struct heap_usage *usage)
{
    const struct layout *at = &counters->vm->at;
    uint64_t allocator = counters->vm->heap + at->z_heap + at->z_allocator;
    uint64_t capacity = has(at->z_capacity) ? at->z_capacity : at->z11_physical + at->z11_capacity;
    add_sizes(counters->vm, usage, allocator, at->z_used, capacity);
}

static void size_z_generational(const struct vm_counters *counters, struct heap_usage *usage)
{
    struct vm *vm = counters->vm;
    const struct layout *at = &vm->at;
    uint64_t allocator = vm->heap + at->zgen_heap + at->zgen_allocator;
    if (!has(at->zgen_partitions)) {
        add_sizes(vm, usage, allocator, at->zgen_used, at->zgen_capacity);
        return;
    }
    uint64_t first = follow(vm, allocator, at->zgen_partitions);
    uint32_t count = MIN(peek32(&vm->reader, at->zgen_partition_count), Z_PARTITIONS_MAX);
    for (uint64_t i = 0; i < count; i++)
        add_sizes(vm, usage, first + i * Z_PARTITION_STRIDE, at->zgen_partition_used,
                  at->zgen_partition_capacity);
}

static void size_epsilon(const struct vm_counters *counters, struct heap_usage *usage)
{
    struct vm *vm = counters->vm;
    add_space(vm, usage, follow(vm, vm->heap, vm->at.epsilon_space));
}

static const struct {
    const char *name;
    sizer *size;
    const char *pauses[COUNTED_COLLECTORS];
} collectors[] = {
    [COLLECTOR_UNKNOWN] = {NULL, NULL, {NULL}},
    [COLLECTOR_SERIAL] = {"Serial", size_serial, {"Serial young", "Serial full"}},
    [COLLECTOR_PARALLEL] = {"Parallel", size_parallel, {"Parallel young", "Parallel full"}},
    [COLLECTOR_CMS] = {"CMS", size_cms, {"CMS young", "CMS old", "CMS old"}},
    [COLLECTOR_G1] = {"G1", size_g1, {"G1 young", "G1 full", "G1 marking"}},
    [COLLECTOR_SHENANDOAH] = {"Shenandoah", size_shenandoah, {"Shenandoah", "Shenandoah full"}},
    [COLLECTOR_Z] = {"ZGC", size_z, {NULL, NULL, "ZGC"}},
    [COLLECTOR_Z_GENERATIONAL] = {"ZGC", size_z_generational, {"ZGC minor", NULL, "ZGC major"}},
    [COLLECTOR_EPSILON] = {"Epsilon", size_epsilon, {NULL}},
};

const char *collector_name(const struct vm *vm)
{
    return collectors[vm->collector].name;
}

const char *collector_pause_name(const struct vm *vm, unsigned index)
{
    return collectors[vm->collector].pauses[index];
}

struct heap_usage collector_heap_usage(const struct vm_counters *counters)
{
    struct heap_usage usage = {0};
    sizer *size = collectors[counters->vm->collector].size;
    if (size)
        size(counters, &usage);
    return usage.used <= usage.capacity ? usage : (struct heap_usage){0};
}
