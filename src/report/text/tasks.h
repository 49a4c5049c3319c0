/* The text format's list of goroutines or virtual threads. */
#pragma once

#include "report/text/page.h"

/* Writes nothing unless they were asked for. */
void page_write_tasks(const struct page *page);
