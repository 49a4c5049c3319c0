/* The condition of --when, such as "cpu>80". */
#pragma once

#include "base/error.h"
#include "model/interval.h"

enum condition_figure {
    CONDITION_CPU,
    CONDITION_BLOCK,
    CONDITION_QUEUE,
    CONDITION_PAUSE,
    CONDITION_FIGURE_COUNT,
};

struct condition {
    enum condition_figure figure;
    bool or_equal;
    double percent;
};

bool condition_parse(const char *text, struct condition *condition, struct error *error);

/* Whether the JVM, or a thread that a report would show, meets it. */
bool condition_is_met(const struct condition *condition, const struct interval *interval,
                      bool show_idle);
