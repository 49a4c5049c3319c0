/* Programs built with Go's own toolchain. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type go_runtime;
