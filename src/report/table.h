/* The `table` format: the screen's list, in which each column but the last is one word. */
#pragma once

#include "report/report.h"

void table_write_round(FILE *out, const struct round *round,
                       const struct report_settings *settings);
