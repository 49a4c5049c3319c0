#include "source/live/stacks.h"

#include <unistd.h>

#include "native/kernel.h"

/* Most native stacks fit. The unwinder reads the rest of a deeper one as it goes. */
#define NATIVE_COPY_SIZE 4096
#define JAVA_COPY_MAX (16 * 1024 * 1024)
#define RED_ZONE 128 /* below sp, where a leaf function may keep what it saved */

void stacks_walk(struct subject *subject, const struct tracker *tracker,
                 const struct capture *capture, bool with_lines, struct stack_builder *builder)
{
    unwinder_set_detail(subject->unwinder, with_lines);
    if (!subject->jvm ||
        !jvm_walk(subject->jvm, tracker->inner_tid, capture, subject->unwinder, builder))
        unwinder_walk_all(subject->unwinder, capture, builder);
}

static const struct stack *walk_at_rest(struct subject *subject, const struct tracker *tracker,
                                        bool with_lines)
{
    const struct syscall_info *call = &tracker->seen.call;
    struct capture capture = {.off_cpu = true, .address = call->sp - RED_ZONE};
    registers_set(&capture.registers, CPU_SP, call->sp);
    registers_set(&capture.registers, CPU_PC, call->pc);

    uint64_t end = subject->jvm ? jvm_stack_end(subject->jvm, tracker->inner_tid) : 0;
    size_t size = end > call->sp ? MIN(end - capture.address, JAVA_COPY_MAX) : NATIVE_COPY_SIZE;
    AUTO_FREE unsigned char *bytes = alloc_resize(NULL, size, 1);
    const struct memory *memory = &subject->process.live.memory;
    capture.bytes = bytes;
    capture.size = memory->read(memory, capture.address, bytes, size);

    struct stack_builder builder = {0};
    stacks_walk(subject, tracker, &capture, with_lines, &builder);
    return stack_builder_finish(&builder);
}

/* All three counters stand still only if the thread has not been on a CPU since it was seen. */
static bool has_stayed(struct subject *subject, struct tracker *tracker)
{
    return census_read(&subject->census, tracker) && !tracker->moved;
}

const struct stack *stacks_at_rest(struct subject *subject, struct tracker *tracker,
                                   bool with_lines)
{
    if (tracker->resting && (tracker->resting_has_lines || !with_lines))
        return tracker->resting;
    if (!subject->unwinder || !subject->sees_memory || !tracker->seen.has_rest || tracker->moved)
        return NULL;
    AUTO_RELEASE const struct stack *stack = walk_at_rest(subject, tracker, with_lines);
    if (!has_stayed(subject, tracker))
        return NULL;
    shared_replace(&tracker->resting, shared_retain(stack));
    tracker->resting_has_lines = with_lines;
    return stack;
}

const struct stack *stacks_at_rest_in_full(struct subject *subject, struct tracker *tracker)
{
    const struct stack *own = stacks_at_rest(subject, tracker, true);
    if (!own || tracker->resting_with_kernel)
        return own ? tracker->resting_with_kernel : NULL;
    char listing[4096];
    if (geteuid() != 0 || !task_read(&tracker->task, "stack", listing, sizeof listing))
        return own;
    if (!has_stayed(subject, tracker))
        return NULL;
    struct stack_builder builder = {0};
    kernel_add_listed_frames(listing, &builder);
    stack_builder_extend(&builder, own);
    tracker->resting_with_kernel = stack_builder_finish(&builder);
    return tracker->resting_with_kernel;
}

const struct stack *stacks_missing(const char *why)
{
    struct stack_builder builder = {0};
    stack_builder_truncate(&builder, why);
    return stack_builder_finish(&builder);
}
