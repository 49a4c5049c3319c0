/* The json format: a line for each interval, with every key spelled out. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void json_write_round(FILE *stream, const struct round *round,
                      const struct report_settings *settings);
