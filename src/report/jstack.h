/*
 * The `jstack` format: a thread dump in the words of the jstack of the target's own JDK. Other
 * processes take the same form, with their own frames, so that the same tools can read them.
 */
#pragma once

#include "report/report.h"

void jstack_write_round(FILE *out, const struct round *round,
                        const struct report_settings *settings);
