/* The rules that say which threads have nothing to do. The built-in ones are in idle.ini. */
#pragma once

#include <stdbool.h>

#include "base/settings.h"
#include "model/reason.h"
#include "model/stack.h"

/* A thread that spent this percentage on cpu, on queue or on block is not idle, whatever matches.
 */
#define IDLE_LIMIT 5.0

struct idle_rules;

/* The built-in rules. */
struct idle_rules *idle_rules_create(void);
void idle_rules_destroy(struct idle_rules *rules);

/* Adds one rule of a user's file to the `struct idle_rules` that is its context. */
setting_handler idle_rules_add;

/* Whether a rule matches a thread of this name, resting for this reason. `stack` may be NULL. */
bool idle_rules_match(const struct idle_rules *rules, const char *name, enum reason reason,
                      const struct stack *stack);
