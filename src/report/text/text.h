/* The `text` format, for people. Scripts should read another: this one may change. */
#pragma once

#include "report/report.h"

void text_write_round(FILE *out, const struct round *round, const struct report_settings *settings);
