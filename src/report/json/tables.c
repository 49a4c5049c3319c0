#include "report/json/tables.h"

#include <string.h>

#include "base/hash.h"
#include "report/json/schema.h"

/* Some 30,000 frames: more than a large Java server shows in an hour. */
#define CACHE_BYTES_MAX ((size_t)8 << 20)

#define STACKS_OPEN ",\"" KEY_STACKS "\":["
#define FRAMES_OPEN "\"" KEY_FRAMES "\":["

struct text {
    const char *at, *end;
};

/* An item leaves out what it has in common with the one before, so that is part of its key. */
struct cached_frame {
    const struct frame *previous, *frame;
    size_t length;
    char text[];
};

typedef ARRAY(const struct frame *) frame_list;

static void destroy_cached(void *value)
{
    struct cached_frame *cached = value;
    shared_release(cached->previous);
    shared_release(cached->frame);
    free(cached);
}

void frame_cache_clear(struct frame_cache *cache)
{
    map_clear(&cache->items, destroy_cached);
    cache->bytes = 0;
}

static size_t length_of(struct text text)
{
    return (size_t)(text.end - text.at);
}

static bool take(struct text *text, const char *expected)
{
    size_t length = strlen(expected);
    bool there = length_of(*text) >= length && memcmp(text->at, expected, length) == 0;
    text->at += there ? length : 0;
    return there;
}

/* An object with no other inside it. */
static bool take_item(struct text *text, struct text *item)
{
    item->at = text->at;
    if (!take(text, "{"))
        return false;
    bool quoted = false;
    for (const char *at = text->at; at < text->end && (quoted || *at != '{'); at++) {
        if (*at == '"') {
            quoted = !quoted;
        } else if (*at == '\\' && at + 1 < text->end) {
            at++;
        } else if (*at == '}' && !quoted) {
            item->end = text->at = at + 1;
            return true;
        }
    }
    return false;
}

/* Steps to the next item of a list whose '[' has been taken. At its end, or a fault, it fails. */
static bool next_item(struct text *list, bool first, struct text *item)
{
    struct text rest = *list;
    if (!(first || take(&rest, ",")) || !take_item(&rest, item))
        return false;
    *list = rest;
    return true;
}

static const struct frame *parse_frame(struct text item, const struct frame *previous)
{
    json_auto_t *object = json_loadb(item.at, length_of(item), 0, NULL);
    struct frame frame = previous ? *previous : no_frame;
    bool sound = object && fields_read(object, frame_fields, &frame, &(struct error){0}) &&
                 frame.name && frame.kind != no_frame.kind;
    return sound ? frame_intern(&frame) : NULL;
}

/* The frame is the cache's. */
static const struct frame *frame_of(struct frame_cache *cache, struct text item,
                                    const struct frame *previous)
{
    size_t length = length_of(item);
    uint64_t key = hash_bytes(item.at, length) + hash_word((uintptr_t)previous);
    struct cached_frame *cached = map_get(&cache->items, key);
    if (cached) {
        bool same = cached->previous == previous && cached->length == length &&
                    memcmp(cached->text, item.at, length) == 0;
        return same ? cached->frame : NULL;
    }
    const struct frame *frame = parse_frame(item, previous);
    if (!frame)
        return NULL;
    cached = alloc_zeroed(1, sizeof *cached + length);
    *cached = (struct cached_frame){shared_retain(previous), frame, length};
    memcpy(cached->text, item.at, length);
    map_put(&cache->items, key, cached);
    cache->bytes += sizeof *cached + 2 * length + shared_size(frame);
    return frame;
}

static bool read_frames(struct frame_cache *cache, struct text list, frame_list *frames)
{
    for (struct text item; next_item(&list, frames->count == 0, &item);) {
        const struct frame *frame =
            frame_of(cache, item, frames->count > 0 ? *array_last(frames) : NULL);
        if (!frame)
            return false;
        array_push(frames, frame);
    }
    return take(&list, "]}") && length_of(list) == 0;
}

static bool take_index(struct text *text, size_t count, size_t *index)
{
    const char *start = text->at;
    for (*index = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++) {
        *index = *index * 10 + (size_t)(*text->at - '0');
        if (*index >= count)
            return false;
    }
    return text->at > start && (*start != '0' || text->at == start + 1);
}

static bool push_indexed(struct text indexes, const frame_list *frames,
                         struct stack_builder *builder)
{
    bool first = true;
    for (size_t index; !take(&indexes, "]}"); first = false)
        if (!(first || take(&indexes, ",")) || !take_index(&indexes, frames->count, &index) ||
            !stack_builder_push(builder, frames->items[index]))
            return false;
    return length_of(indexes) == 0;
}

/* A reference, or NULL. Few items have anything but their frames, which come last. */
static const struct stack *stack_of(struct text item, const frame_list *frames,
                                    const struct stack *previous)
{
    struct stack head = {previous ? previous->truncated : NULL,
                         previous ? previous->virtual_thread : NULL, 0};
    json_auto_t *object = NULL;
    if (!take(&item, "{" FRAMES_OPEN)) {
        object = json_loadb(item.at, length_of(item), JSON_REJECT_DUPLICATES, NULL);
        item.at = memmem(item.at, length_of(item), "," FRAMES_OPEN, strlen("," FRAMES_OPEN));
        if (!object || !item.at || !fields_read(object, stack_fields, &head, &(struct error){0}))
            return NULL;
        take(&item, "," FRAMES_OPEN);
    }
    struct stack_builder builder = {.virtual_thread = label_from(head.virtual_thread)};
    stack_builder_truncate(&builder, head.truncated);
    if (push_indexed(item, frames, &builder))
        return stack_builder_finish(&builder);
    stack_builder_discard(&builder);
    return NULL;
}

static bool read_stacks(struct text list, const frame_list *frames, stack_list *stacks)
{
    for (struct text item; next_item(&list, stacks->count == 0, &item);) {
        const struct stack *stack =
            stack_of(item, frames, stacks->count > 0 ? *array_last(stacks) : NULL);
        if (!stack)
            return false;
        array_push(stacks, stack);
    }
    return true;
}

size_t tables_read(struct frame_cache *cache, const char *line, size_t length, stack_list *stacks)
{
    const char *tables = memmem(line, length, STACKS_OPEN, strlen(STACKS_OPEN));
    if (!tables)
        return 0;
    if (cache->bytes > CACHE_BYTES_MAX)
        frame_cache_clear(cache);

    struct text stack_items = {tables + strlen(STACKS_OPEN), line + length};
    struct text frame_items = stack_items;
    bool first = true;
    for (struct text item; next_item(&frame_items, first, &item);)
        first = false;
    frame_list frames = {0};
    bool read = take(&frame_items, "]," FRAMES_OPEN) && read_frames(cache, frame_items, &frames) &&
                read_stacks(stack_items, &frames, stacks);
    array_free(&frames);
    if (read)
        return (size_t)(tables - line);
    array_each (stack, stacks)
        shared_release(*stack);
    array_free(stacks);
    return 0;
}
