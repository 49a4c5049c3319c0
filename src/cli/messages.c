#include "cli/messages.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/label.h"
#include "base/text.h"

void message(const char *format, ...)
{
    char text[2 * LABEL_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    AUTO_FREE char *line = text_printable(text);
    fprintf(stderr, "htt: %s\n", line);
}

enum exit_status message_error(const struct error *error)
{
    AUTO_FREE char *line = error_describe(error);
    message("%s", line);
    return error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}
