/* What htt says about its options, to people and to shells. */
#pragma once

#include <stdio.h>

#include "cli/options.h"

void usage_write_help(FILE *out);
void usage_write_completions(FILE *out, enum shell shell);
