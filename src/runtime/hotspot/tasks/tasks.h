/* All of a JVM's virtual threads, those on no carrier too. */
#pragma once

#include "base/worker.h"
#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/tasks/registry.h"

/* In both, `registry` is kept from call to call. */

/* Counts them, and notes those that no thread shows. Cheap, and more so if there are none. */
void tasks_describe(struct jvm *jvm, struct registry *registry, struct interval *interval);

/* As a runtime's job. */
const struct tasks *tasks_list(struct jvm *jvm, struct registry *registry,
                               struct progress *progress, struct error *error);
