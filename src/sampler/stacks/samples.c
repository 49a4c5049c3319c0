#include "sampler/stacks/samples.h"

#include "base/hash.h"
#include "model/request.h"

#define TAKEN_MAX (4 * REQUEST_SNAPSHOTS_MAX)

/*
 * Cuts the weights into `count` equal runs and takes one stack from each: that in its middle, or a
 * random one, which cannot keep step with a pattern that repeats.
 */
static struct samples resample(const struct samples *samples, size_t count, bool at_random)
{
    double total = 0;
    array_each (sample, &samples->taken)
        total += (double)sample->weight;

    struct samples even = {.observations = samples->observations};
    uint64_t random = samples->observations;
    const struct weighted_stack *sample = samples->taken.items;
    double passed = 0;
    for (size_t i = 0; i < count; i++) {
        double run = total / (double)count;
        double within = at_random ? (double)(random_next(&random) % 1000) / 1000 : 0.5;
        while (sample < array_last(&samples->taken) &&
               passed + (double)sample->weight <= ((double)i + within) * run)
            passed += (double)sample++->weight;
        array_push(&even.taken,
                   (struct weighted_stack){shared_retain(sample->stack), (int64_t)run});
    }
    return even;
}

void samples_add(struct samples *samples, const struct stack *stack, int64_t weight)
{
    if (samples->taken.count == TAKEN_MAX) {
        struct samples fewer = resample(samples, TAKEN_MAX / 2, true);
        samples_clear(samples);
        *samples = fewer;
    }
    samples->observations++;
    weight = MAX(weight, 1);
    if (samples->taken.count && array_last(&samples->taken)->stack == stack)
        array_last(&samples->taken)->weight += weight;
    else
        array_push(&samples->taken, (struct weighted_stack){shared_retain(stack), weight});
}

void samples_clear(struct samples *samples)
{
    array_each (sample, &samples->taken)
        shared_release(sample->stack);
    array_free(&samples->taken);
    samples->observations = 0;
}

void samples_pick(const struct samples *samples, size_t count, stack_list *stacks)
{
    struct samples picked = resample(samples, MIN(count, samples->observations), false);
    array_each (sample, &picked.taken)
        array_push(stacks, shared_retain(sample->stack));
    samples_clear(&picked);
}
