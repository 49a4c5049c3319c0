/* What reports, views and findings say of tasks. All results are printable, for the caller to free.
 */
#pragma once

#include "model/tasks.h"

/* "1 goroutine", "about 5200 virtual threads". */
char *format_task_count(enum task_kind kind, size_t count, bool estimated);

/* "#7, #8, #9, #10, #11, ...". */
char *format_task_names(const struct task_group *group);

/* "mutex main.cache, held by 'loader'", "each its own monitor"; NULL if they wait for no lock. */
char *format_task_lock(const struct task_group *group);

/* Where in the program's own code they are: "main.handle (server.go:41)", or "an unknown place". */
char *format_task_place(const struct task_group *group);
