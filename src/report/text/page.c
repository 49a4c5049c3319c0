#include "report/text/page.h"

#include <stdarg.h>

#include "base/text.h"

void page_print(const struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        alloc_exhausted("memory");
    va_end(arguments);
    AUTO_FREE char *printable = text_printable(text);
    fputs(printable, page->out);
}

void page_end_line(const struct page *page)
{
    fputc('\n', page->out);
}
