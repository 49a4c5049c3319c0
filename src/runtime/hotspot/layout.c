#include "runtime/hotspot/layout.h"

#include <string.h>

struct row {
    size_t member;
    bool needed;
    const char *names; /* with a space between them */
};

#define NEEDED_ROW(member, names) {offsetof(struct layout, member), true, names},
#define WANTED_ROW(member, names) {offsetof(struct layout, member), false, names},

static const struct row rows[] = {LAYOUT_ROWS(NEEDED_ROW, WANTED_ROW)};

static uint64_t first_present(const struct tables *tables, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        uint64_t value;
        if (tables_find(tables, names, length, &value))
            return value;
        names += length + (names[length] == ' ');
    }
    return ABSENT;
}

/* What JDKs keep in one of two ways, which the readers tell apart by the row that is there. */
static const char *missing_choice(const struct layout *at)
{
    if (!has(at->thread_next) && !(has(at->list_length) && has(at->list_threads)))
        return "thread list";
    if (!has(at->code_heap) && !has(at->code_heaps))
        return "code heap";
    if (!has(at->blob_code) && !has(at->blob_code_offset))
        return "start of code";
    if (!has(at->nmethod_scopes) && !has(at->nmethod_scopes_offset))
        return "scope data";
    if (!has(at->nmethod_metadata) && !(has(at->blob_mutable) && has(at->blob_relocation_size)))
        return "metadata in compiled code";
    return NULL;
}

static bool refuse(struct error *error, const char *what, size_t length)
{
    return error_set(error, ERROR_UNSUPPORTED, "this JVM has an unknown layout (no %.*s)",
                     (int)length, what);
}

bool layout_init(struct layout *layout, const struct tables *tables, struct error *error)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        uint64_t value = first_present(tables, row->names);
        if (row->needed && !has(value))
            return refuse(error, row->names, strcspn(row->names, " "));
        memcpy((char *)layout + row->member, &value, sizeof value);
    }
    const char *missing = missing_choice(layout);
    return !missing || refuse(error, missing, strlen(missing));
}
