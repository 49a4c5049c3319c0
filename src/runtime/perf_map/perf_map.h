/* Names for generated code from /tmp/perf-PID.map, which node and others write when asked to. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type perf_map_runtime;
