/*
 * The head of a text report under -a: the machine's figures, its findings, and its worst processes.
 */
#pragma once

#include "report/text/page.h"

/* Of `page->interval->machine`. Ends with a blank line. */
void text_write_machine(const struct page *page);
