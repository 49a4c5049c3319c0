#include "source/record/tape.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "report/json/read.h"

#define GZIP_FIRST_BYTE 0x1f
#define GZIP_WINDOW (16 + MAX_WBITS)

struct tape {
    int fd;
    bool seekable, started, compressed, exhausted, failed;
    off_t offset; /* of the byte after those in `input` */
    z_stream stream;
    unsigned char input[8 * 1024];
    const char *damage; /* what zlib found after the bytes that are in `lines` */
    struct lines lines;
};

struct tape *tape_create(int fd)
{
    struct tape *tape = NEW(struct tape);
    tape->fd = fd;
    tape->seekable = lseek(fd, 0, SEEK_CUR) >= 0;
    return tape;
}

struct tape *tape_copy(struct tape *original)
{
    struct tape *copy = NEW(struct tape);
    *copy = *original;
    if (copy->compressed && inflateCopy(&copy->stream, &original->stream) != Z_OK)
        alloc_exhausted("memory");
    if (copy->started)
        copy->stream.next_in = copy->input + (original->stream.next_in - original->input);
    copy->lines = lines_copy(&original->lines);
    return copy;
}

void tape_destroy(struct tape *tape)
{
    if (!tape)
        return;
    if (tape->compressed)
        inflateEnd(&tape->stream);
    lines_deinit(&tape->lines);
    free(tape);
}

static bool read_input(struct tape *tape, struct error *error)
{
    ssize_t count = tape->seekable ? pread(tape->fd, tape->input, sizeof tape->input, tape->offset)
                                   : read(tape->fd, tape->input, sizeof tape->input);
    if (count < 0)
        return error_from_errno(error, "cannot read");
    if (!tape->started && count > 0 && tape->input[0] == GZIP_FIRST_BYTE) {
        if (inflateInit2(&tape->stream, GZIP_WINDOW) != Z_OK)
            alloc_exhausted("memory");
        tape->compressed = true;
    }
    tape->started = true;
    tape->exhausted = count == 0;
    tape->offset += count;
    tape->stream.next_in = tape->input;
    tape->stream.avail_in = (uInt)count;
    return true;
}

/* Returns how many bytes came out. A gzip file may be many members, one after the other. */
static size_t inflate_some(struct tape *tape, char *room)
{
    tape->stream.next_out = (Bytef *)room;
    tape->stream.avail_out = LINES_CHUNK;
    int status = inflate(&tape->stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END)
        inflateReset(&tape->stream);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        tape->damage = tape->stream.msg ? tape->stream.msg : zError(status);
    return LINES_CHUNK - tape->stream.avail_out;
}

static size_t copy_input(struct tape *tape, char *room)
{
    size_t count = tape->stream.avail_in;
    if (count > 0)
        memcpy(room, tape->stream.next_in, count);
    tape->stream.avail_in = 0;
    return count;
}

/* Adds bytes to the lines, or reads input for the next call to add. */
static bool advance(struct tape *tape, struct error *error)
{
    if (tape->damage)
        return error_set(error, ERROR_INVALID, "the compressed data is damaged (%s)", tape->damage);
    if (lines_pending(&tape->lines) > JSON_LINE_MAX)
        return error_set(error, ERROR_INVALID, "longer than %d MiB", JSON_LINE_MAX >> 20);
    char *room = lines_room(&tape->lines);
    size_t count = tape->compressed ? inflate_some(tape, room) : copy_input(tape, room);
    /* A member's checksum comes at its end, so what came out with a fault is not to be trusted. */
    tape->lines.end += tape->damage ? 0 : count;
    return count > 0 || tape->stream.avail_in > 0 || tape->damage || read_input(tape, error);
}

enum tape_result tape_next(struct tape *tape, struct line *line, struct error *error)
{
    while (!lines_take(&tape->lines, line)) {
        if (tape->exhausted)
            return lines_take_rest(&tape->lines, line) ? TAPE_LAST_LINE : TAPE_END;
        tape->failed = !advance(tape, error);
        if (tape->failed)
            return TAPE_FAULT;
    }
    return TAPE_LINE;
}

void tape_put_back(struct tape *tape, const struct line *line)
{
    lines_put_back(&tape->lines, line);
}

uint64_t tape_line_number(const struct tape *tape)
{
    return tape->lines.number + tape->failed;
}
