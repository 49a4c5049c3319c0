#include "source/lines.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"

char *lines_room(struct lines *lines)
{
    if (lines->start > 0) {
        memmove(lines->bytes, lines->bytes + lines->start, lines_pending(lines));
        lines->searched -= lines->start;
        lines->end -= lines->start;
        lines->start = 0;
    }
    if (lines->capacity - lines->end < LINES_CHUNK) {
        lines->capacity = MAX(2 * lines->capacity, lines->end + LINES_CHUNK);
        lines->bytes = alloc_resize(lines->bytes, lines->capacity, 1);
    }
    return lines->bytes + lines->end;
}

ssize_t lines_read(struct lines *lines, int fd)
{
    ssize_t count = read(fd, lines_room(lines), LINES_CHUNK);
    lines->end += (size_t)MAX(count, 0);
    return count;
}

/* Takes the bytes before `next`. Editors on Windows begin a file with a byte order mark. */
static bool take_until(struct lines *lines, size_t next, struct line *line)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *text = lines->bytes + lines->start;
    const char *end = lines->bytes + next;
    if ((size_t)(end - text) >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0)
        text += strlen(mark);
    while (text < end && isspace((unsigned char)*text))
        text++;
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    *line = (struct line){text, (size_t)(end - text)};
    lines->start = lines->searched = next;
    lines->number++;
    return line->length > 0;
}

bool lines_take(struct lines *lines, struct line *line)
{
    while (lines->searched < lines->end) {
        const char *stop =
            memchr(lines->bytes + lines->searched, '\n', lines->end - lines->searched);
        if (!stop)
            lines->searched = lines->end;
        else if (take_until(lines, (size_t)(stop + 1 - lines->bytes), line))
            return true;
    }
    return false;
}

bool lines_take_rest(struct lines *lines, struct line *line)
{
    return lines_pending(lines) > 0 && take_until(lines, lines->end, line);
}

void lines_put_back(struct lines *lines, const struct line *line)
{
    lines->start = lines->searched = (size_t)(line->text - lines->bytes);
    lines->number--;
}

size_t lines_pending(const struct lines *lines)
{
    return lines->end - lines->start;
}

struct lines lines_copy(const struct lines *original)
{
    size_t size = lines_pending(original);
    struct lines copy = {.end = size, .capacity = size, .number = original->number};
    if (size > 0)
        copy.bytes = memcpy(alloc_resize(NULL, size, 1), original->bytes + original->start, size);
    return copy;
}

void lines_deinit(struct lines *lines)
{
    free(lines->bytes);
    *lines = (struct lines){0};
}
