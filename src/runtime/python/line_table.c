#include "runtime/python/line_table.h"

#include <stdbool.h>

#define NO_LINE_STEP (-128) /* in 3.10 */

/* The kinds of entry from 3.11. Those below the first stay on the line. */
enum {
    ENTRY_ONE_LINE = 10, /* this and the next two add 0, 1 and 2 lines */
    ENTRY_NO_COLUMNS = 13,
    ENTRY_LONG = 14,
    ENTRY_NO_LINE = 15,
};

static int64_t signed_byte(unsigned char byte)
{
    return byte < 128 ? byte : byte - 256;
}

/* Pairs of a distance in the bytecode, and the step in lines that is taken there. */
static int64_t line_to_3_9(const struct py_line_table *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size && (offset -= table->bytes[i]) >= 0; i += 2)
        line += signed_byte(table->bytes[i + 1]);
    return line;
}

/* The same pairs, but the step comes before the distance. */
static int64_t line_in_3_10(const struct py_line_table *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        int64_t step = signed_byte(table->bytes[i + 1]);
        line += step == NO_LINE_STEP ? 0 : step;
        if ((offset -= table->bytes[i]) < 0)
            return step == NO_LINE_STEP ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, lowest first, while bit 6 is set. The lowest bit of all is the sign. */
static int64_t signed_varint(const struct py_line_table *table, size_t at)
{
    int64_t value = 0;
    bool more = true;
    for (unsigned shift = 0; more && shift < 32 && at < table->size; shift += 6, at++) {
        value |= (int64_t)(table->bytes[at] & 63) << shift;
        more = table->bytes[at] & 64;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has bit 7 set. It holds the kind, and a count of 2-byte units. */
static int64_t line_from_3_11(const struct py_line_table *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i < table->size; i++) {
        int head = table->bytes[i];
        if (!(head & 128))
            continue;
        int kind = head >> 3 & 15;
        if (kind == ENTRY_NO_COLUMNS || kind == ENTRY_LONG)
            line += signed_varint(table, i + 1);
        else if (kind >= ENTRY_ONE_LINE && kind < ENTRY_NO_COLUMNS)
            line += kind - ENTRY_ONE_LINE;
        if ((offset -= INT64_C(2) * ((head & 7) + 1)) < 0)
            return kind == ENTRY_NO_LINE ? 0 : line;
    }
    return 0;
}

int32_t py_line_at(const struct py_line_table *table, int64_t offset)
{
    int64_t line = offset < 0           ? table->first_line /* it has not begun */
                   : table->minor >= 11 ? line_from_3_11(table, offset)
                   : table->minor == 10 ? line_in_3_10(table, offset)
                                        : line_to_3_9(table, offset);
    return line > 0 && line <= INT32_MAX ? (int32_t)line : 0;
}
