/* HotSpot, the JVM of OpenJDK 8 and later, as a runtime. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_type hotspot_runtime;
