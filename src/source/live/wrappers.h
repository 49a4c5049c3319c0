/* Programs such as timeout and sudo, which only run another one and wait for it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * The process that does the work for `pid`, which is that process itself unless it is a wrapper
 * with one child. If it is only `starting`, this waits a moment for the child.
 */
pid_t process_behind_wrappers(pid_t pid, bool starting);
