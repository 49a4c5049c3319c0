#include "runtime/go/layout.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct go_layout layouts[] = {
    {19, 19, 0xfffffff0, 280, 304, 36, 20, 2, 12, 16, 21},
    {20, 21, 0xfffffff1, 296, 320, 40, 16, 0, 4, 8, 21},
    {22, 24, 0xfffffff1, 296, 320, 40, 16, 0, 4, 8, 22},
    {25, 26, 0xfffffff1, 296, 320, 40, 16, 0, 4, 8, 23},
};

const struct go_layout *go_layout_for(const char *version)
{
    static const char prefix[] = "go1.";
    if (!text_starts_with(version, prefix))
        return NULL;
    unsigned long minor = strtoul(version + strlen(prefix), NULL, 10);
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (minor >= layouts[i].first && minor <= layouts[i].last)
            return &layouts[i];
    return NULL;
}
