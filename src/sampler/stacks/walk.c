#include "sampler/stacks/walk.h"

#include "sampler/target.h"

void walk_stack(struct target *target, const struct thread_state *thread,
                const struct capture *capture, bool with_lines, struct stack_builder *builder)
{
    struct runtime *runtime = target->runtime;
    unwinder_set_detail(target->unwinder, with_lines);
    bool walked = TARGET_HAS(target, walk) &&
                  runtime->type->walk(runtime, thread->activity.inner_tid, capture, builder);
    if (!walked && !TARGET_SKIPS_NATIVE(target))
        unwinder_walk_all(target->unwinder, capture, builder);
}
