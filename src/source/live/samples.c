#include "source/live/samples.h"

#include "base/hash.h"
#include "model/request.h"

#define TAKEN_MAX (4 * REQUEST_SNAPSHOTS_MAX)

/* Of each pair one stays, by a draw in proportion to their weights, and stands for both. */
static void halve(struct samples *samples)
{
    struct weighted_stack *items = samples->taken.items;
    samples->taken.count /= 2;
    for (size_t i = 0; i < samples->taken.count; i++) {
        int64_t both = items[2 * i].weight + items[2 * i + 1].weight;
        bool second =
            (int64_t)(hash_word(samples->observations + i) % (uint64_t)both) >= items[2 * i].weight;
        shared_release(items[2 * i + !second].stack);
        items[i] = (struct weighted_stack){items[2 * i + second].stack, both};
    }
}

void samples_add(struct samples *samples, const struct stack *stack, int64_t weight)
{
    samples->observations++;
    weight = MAX(weight, 1);
    if (samples->taken.count && array_last(&samples->taken)->stack == stack) {
        array_last(&samples->taken)->weight += weight;
        return;
    }
    if (samples->taken.count == TAKEN_MAX)
        halve(samples);
    array_push(&samples->taken, (struct weighted_stack){shared_retain(stack), weight});
}

void samples_clear(struct samples *samples)
{
    array_each (sample, &samples->taken)
        shared_release(sample->stack);
    array_free(&samples->taken);
    samples->observations = 0;
}

void samples_pick(const struct samples *samples, size_t count, struct thread *thread)
{
    double total = 0;
    array_each (sample, &samples->taken)
        total += (double)sample->weight;
    count = MIN(count, samples->observations);

    size_t picked = 0;
    double passed = 0;
    array_each (sample, &samples->taken) {
        passed += (double)sample->weight;
        for (; picked < count && ((double)picked + 0.5) * total / (double)count <= passed; picked++)
            array_push(&thread->snapshots, shared_retain(sample->stack));
    }
}
