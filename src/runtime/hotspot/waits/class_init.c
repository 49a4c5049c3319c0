#include "runtime/hotspot/waits/class_init.h"

#include "runtime/hotspot/unexported.h"

/* InstanceKlass::initialize_impl is a few small frames from the futex call. */
#define NATIVE_FRAMES_REACH 2048

/* No Class object, Klass or Monitor is larger. */
#define STRUCTURE_SIZE_MAX 512
#define VM_MONITOR_SIZE_MAX 112

static uint64_t waited_monitor(struct vm *vm, const struct java_thread *thread)
{
    return peek64(&vm->reader, thread->address + vm->at.thread_waiting);
}

bool class_init_is_possible(struct vm *vm, const struct java_thread *thread,
                            const struct syscall_info *call)
{
    struct futex_wait futex;
    return thread->status & STATUS_RUNNABLE && syscall_futex(call, &futex) &&
           thread_java_sp(vm, thread) && thread_state(vm, thread) != vm->at.state_in_native &&
           (waited_monitor(vm, thread) || may_initialise_under_vm_monitor(vm->jdk));
}

/* The class's lock is an empty array, in a field that the JVM adds to its Class object. */
static bool mirror_holds(struct heap *heap, const struct java_class *class, uint64_t lock)
{
    uint64_t mirror = heap_mirror(heap, class);
    const struct java_class *class_class = heap_class_of(heap, mirror);
    uint64_t size = class_class ? MIN((uint32_t)class_class->shape, STRUCTURE_SIZE_MAX) : 0;
    uint64_t step = heap->vm->compressed_oops ? sizeof(uint32_t) : WORD;
    for (uint64_t offset = WORD; lock && offset + step <= size; offset += step)
        if (heap_load(heap, mirror + offset) == lock)
            return true;
    return false;
}

static bool has_vm_monitor(struct vm *vm, const struct java_class *class, uint64_t futex)
{
    for (uint64_t offset = 0; offset < STRUCTURE_SIZE_MAX; offset += WORD)
        if (futex - peek64(&vm->reader, class->address + offset) < VM_MONITOR_SIZE_MAX)
            return true;
    return false;
}

/* Who initialises the class at `address`, if there is one and `thread` sleeps on its lock. */
static const struct java_thread *initialiser(struct threads *threads, uint64_t address,
                                             const struct java_thread *thread, uint64_t futex)
{
    struct heap *heap = threads->heap;
    struct vm *vm = heap->vm;
    if (address % WORD || (address >= thread->stack_start && address < thread->stack_end))
        return NULL;
    const struct java_thread *owner =
        map_get(&threads->by_address, peek64(&vm->reader, address + vm->at.class_init_thread));
    const struct java_class *class =
        owner && owner != thread ? classes_at(heap->classes, address) : NULL;
    if (!class)
        return NULL;
    uint64_t monitor = waited_monitor(vm, thread);
    bool its_lock = monitor ? mirror_holds(heap, class, monitor_object(heap, monitor))
                            : has_vm_monitor(vm, class, futex);
    return its_lock ? owner : NULL;
}

/* The JVM's frames need the class when they wake, so its address is among their words. */
bool class_init_explain(struct threads *threads, struct java_thread *thread,
                        const struct syscall_info *call, struct wait *wait)
{
    struct vm *vm = threads->heap->vm;
    uint64_t futex = call->arguments[0];
    uint64_t end = MIN(thread_java_sp(vm, thread), call->sp + NATIVE_FRAMES_REACH);
    thread_read_stack(vm, thread);
    uint64_t address = thread->awaited.class;
    const struct java_thread *owner = initialiser(threads, address, thread, futex);
    for (uint64_t slot = call->sp; !owner && slot < end; slot += WORD) {
        address = peek64(&vm->reader, slot);
        owner = initialiser(threads, address, thread, futex);
    }
    if (!owner)
        return false;
    *wait = (struct wait){
        .kind = WAIT_LOCK,
        .reason = REASON_CLASS_INIT,
        .id = address,
        .name = shared_retain(classes_at(threads->heap->classes, address)->name),
        .peer.tid = owner->tid,
    };
    return true;
}
