#include "model/process_match.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static bool fits(const char *pattern, const char *text)
{
    return text && *text && fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

/* "Node" of "org.search.Node". A command's dot, or a file's, sets off no name. */
static const char *simple_class_name(const struct process_aliases *aliases)
{
    static const char *const extensions[] = {".jar", ".java", ".py"};
    const char *dot = aliases->name ? strrchr(aliases->name, '.') : NULL;
    if (!dot || !aliases->command || strcmp(aliases->name, aliases->command) == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (strcmp(dot, extensions[i]) == 0)
            return NULL;
    return dot + 1;
}

enum match process_match(const char *pattern, const struct process_aliases *aliases)
{
    if (fits(pattern, aliases->name) || fits(pattern, aliases->command) ||
        fits(pattern, aliases->program) || fits(pattern, simple_class_name(aliases)))
        return MATCH_NAME;
    if (!aliases->title)
        return MATCH_NONE;
    AUTO_FREE char *first_words = text_format("%s[: ]*", pattern);
    return fits(pattern, aliases->title) || fits(first_words, aliases->title) ? MATCH_TITLE
                                                                              : MATCH_NONE;
}

bool targets_have_names(const char *targets)
{
    return targets[strspn(targets, "0123456789, \t")] != '\0';
}
