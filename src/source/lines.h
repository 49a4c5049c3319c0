/* Cuts bytes into lines as they arrive, in pieces of any size. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LINES_CHUNK (32 * 1024)

struct lines {
    char *bytes;
    size_t start, searched, end, capacity; /* no line ends between `start` and `searched` */
    uint64_t number;                       /* of the line that was taken last, from 1 */
};

/* Without the white space around it, and not terminated. It lasts until more bytes are added. */
struct line {
    const char *text;
    size_t length;
};

/* Room for LINES_CHUNK more bytes. Add the number that were stored to `end`. */
char *lines_room(struct lines *lines);

/* Adds what one read(2) gives, and returns its result. */
ssize_t lines_read(struct lines *lines, int fd);

/* The next whole line that is not blank. */
bool lines_take(struct lines *lines, struct line *line);

/* At the end of the input: what follows the last line end, unless that is blank. */
bool lines_take_rest(struct lines *lines, struct line *line);

/* Makes the line that was just taken the next one again. */
void lines_put_back(struct lines *lines, const struct line *line);

/* The bytes that have not been taken. The caller must bound this. */
size_t lines_pending(const struct lines *lines);

struct lines lines_copy(const struct lines *original);
void lines_deinit(struct lines *lines);
