/* CPython 3.6 to 3.14: its frames, the names of its threads, the GIL and its locks. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type python_runtime;
