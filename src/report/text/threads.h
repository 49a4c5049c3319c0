/* The threads of a text report. */
#pragma once

#include "report/text/page.h"

/* Each thread's figures, waits and grouped snapshots. */
void page_write_threads(const struct page *page, const thread_list *threads);
