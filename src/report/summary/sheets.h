/* The tables of a summary, as text and HTML both show them. */
#pragma once

#include "report/sheet.h"
#include "report/summary/summary.h"

typedef ARRAY(struct sheet) sheet_list;

/* In reading order, of `rows` rows at most, and without those that have nothing to say. */
sheet_list section_sheets(const struct section *section, size_t rows);
void sheet_list_free(sheet_list *sheets);
