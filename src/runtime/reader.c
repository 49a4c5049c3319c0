#include "runtime/reader.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

/* It divides the page size, so that a block can be read whole or not at all. */
#define BLOCK_SIZE 1024
#define BLOCK_COUNT 127

struct block {
    uint64_t number;
    uint64_t epoch;
    bool readable;
    unsigned char bytes[BLOCK_SIZE];
};

void reader_init(struct reader *reader, const struct memory *memory)
{
    *reader = (struct reader){memory, alloc_zeroed(BLOCK_COUNT, sizeof(struct block)), 1};
}

void reader_deinit(struct reader *reader)
{
    free(reader->blocks);
}

void reader_forget(struct reader *reader)
{
    reader->epoch++;
}

/* The bytes from `address` to the end of its block, or NULL. */
static const unsigned char *view(struct reader *reader, uint64_t address, size_t *size)
{
    uint64_t number = address / BLOCK_SIZE;
    if (number == 0)
        return NULL;
    struct block *block = &reader->blocks[number % BLOCK_COUNT];
    if (block->number != number || block->epoch != reader->epoch) {
        block->number = number;
        block->epoch = reader->epoch;
        block->readable =
            memory_read(reader->memory, number * BLOCK_SIZE, block->bytes, BLOCK_SIZE);
    }
    *size = BLOCK_SIZE - address % BLOCK_SIZE;
    return block->readable ? block->bytes + address % BLOCK_SIZE : NULL;
}

bool peek(struct reader *reader, uint64_t address, void *buffer, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        const unsigned char *bytes = view(reader, address + done, &part);
        if (!bytes) {
            memset(buffer, 0, size);
            return false;
        }
        part = MIN(part, size - done);
        memcpy((unsigned char *)buffer + done, bytes, part);
    }
    return true;
}

uint8_t peek8(struct reader *reader, uint64_t address)
{
    size_t size;
    const unsigned char *bytes = view(reader, address, &size);
    return bytes ? *bytes : 0;
}

uint16_t peek16(struct reader *reader, uint64_t address)
{
    uint16_t value;
    peek(reader, address, &value, sizeof value);
    return value;
}

uint32_t peek32(struct reader *reader, uint64_t address)
{
    uint32_t value;
    peek(reader, address, &value, sizeof value);
    return value;
}

uint64_t peek64(struct reader *reader, uint64_t address)
{
    uint64_t value;
    peek(reader, address, &value, sizeof value);
    return value;
}

uint64_t peek_offset(struct reader *reader, uint64_t address)
{
    return (uint64_t)(int64_t)(int32_t)peek32(reader, address);
}

bool peek_text(struct reader *reader, uint64_t address, char *text, size_t size)
{
    for (size_t done = 0, part; done < size - 1; done += part) {
        const unsigned char *bytes = view(reader, address + done, &part);
        if (!bytes) {
            text[0] = '\0';
            return false;
        }
        part = MIN(part, size - 1 - done);
        if (memccpy(text + done, bytes, '\0', part))
            break;
    }
    text[size - 1] = '\0';
    return text[0] != '\0';
}
