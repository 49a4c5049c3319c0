#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static enum error_kind kind_of_errno(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
    case ESRCH:
        return ERROR_GONE;
    case EACCES:
    case EPERM:
        return ERROR_DENIED;
    default:
        return ERROR_FAILED;
    }
}

bool error_set(struct error *error, enum error_kind kind, const char *cause, ...)
{
    struct error fresh = {.kind = kind};
    TEXT_FORMAT_ARGUMENTS(fresh.cause, cause);
    *error = fresh;
    return false;
}

bool error_from_errno(struct error *error, const char *cause, ...)
{
    int number = errno;
    char action[sizeof error->cause - 64];
    TEXT_FORMAT_ARGUMENTS(action, cause);
    return error_set(error, kind_of_errno(number), "%s: %s", action, strerror(number));
}

bool error_suggest(struct error *error, const char *cure, ...)
{
    TEXT_FORMAT_ARGUMENTS(error->cure, cure);
    return false;
}

bool error_prefix(struct error *error, const char *context, ...)
{
    char prefix[sizeof error->cause / 2];
    TEXT_FORMAT_ARGUMENTS(prefix, context);
    AUTO_FREE char *cause = text_format("%s: %s", prefix, error->cause);
    text_store(error->cause, sizeof error->cause, cause);
    return false;
}

char *error_describe(const struct error *error)
{
    AUTO_FREE char *line =
        text_format("%s%s%s", error->cause, *error->cure ? "; " : "", error->cure);
    return text_printable(line);
}
