#include "report/json/read.h"

#include <string.h>

#include "base/text.h"
#include "report/json/jobs.h"
#include "report/json/processes.h"
#include "report/json/read_round.h"
#include "report/json/schema.h"

#define LEASE_MAX_MS (INT64_C(86400) * 1000)

#define PEEKED_DATE_MAX 1e14 /* the year 5138 */

#define QUOTED(text) #text
#define AS_TEXT(number) QUOTED(number)

#define PACKED_START "{\"" KEY_VERSION "\":" AS_TEXT(FORMAT_VERSION) ",\"" KEY_INTERVALS "\":[{"

/* Whether a line begins as json_pack_round() begins one, which is quicker told than read. */
static bool looks_packed(const char *line, size_t length)
{
    return length >= strlen(PACKED_START) && memcmp(line, PACKED_START, strlen(PACKED_START)) == 0;
}

bool json_peek_dates(const char *line, size_t length, int64_t *start_ms, int64_t *end_ms)
{
    static const char time_key[] = PACKED_START "\"time\":";
    static const char length_key[] = ",\"interval_ms\":";
    char head[512] = ""; /* with room for the host's name between them */
    memcpy(head, line, MIN(length, sizeof head - 1));
    const char *elapsed = strstr(head, length_key);
    if (!text_starts_with(head, time_key) || !elapsed)
        return false;
    double start = strtod(head + strlen(time_key), NULL);
    double end = start + strtod(elapsed + strlen(length_key), NULL);
    if (!(start > 0 && start <= end && end < PEEKED_DATE_MAX))
        return false;
    *start_ms = llround(start);
    *end_ms = llround(end);
    return true;
}

struct shape {
    long deepest, depth_at_end, values;
};

static struct shape shape_of(const char *line, size_t length)
{
    struct shape shape = {0};
    for (size_t i = 0; i < length; i++) {
        char byte = line[i];
        if (byte == '"') {
            for (i++; i < length && line[i] != '"'; i++)
                i += line[i] == '\\';
        } else if (byte == '{' || byte == '[' || byte == ',') {
            shape.values++;
            shape.depth_at_end += byte != ',';
            shape.deepest = MAX(shape.deepest, shape.depth_at_end);
        } else if (byte == '}' || byte == ']') {
            shape.depth_at_end--;
        }
    }
    return shape;
}

bool json_is_unfinished(const char *line, size_t length)
{
    struct shape shape = shape_of(line, length);
    return length > 0 && *line == '{' && shape.depth_at_end > 0 && shape.deepest <= JSON_DEPTH_MAX;
}

/* A parsed value takes up to a hundred times the room of its text, so size alone is no bound. */
bool json_check_limits(const char *line, size_t length, struct error *error)
{
    if (length > JSON_LINE_MAX)
        return error_set(error, ERROR_INVALID, "longer than %d MiB", JSON_LINE_MAX >> 20);
    struct shape shape = shape_of(line, length);
    if (shape.deepest > JSON_DEPTH_MAX)
        return error_set(error, ERROR_INVALID, "nested more than %d deep", JSON_DEPTH_MAX);
    if (shape.values > JSON_VALUES_MAX)
        return error_set(error, ERROR_INVALID, "more than %d values", JSON_VALUES_MAX);
    return true;
}

static bool check_version(const json_t *root, struct error *error)
{
    json_int_t version = json_integer_value(json_object_get(root, KEY_VERSION));
    if (version < 1)
        return error_set(error, ERROR_INVALID, "not from htt: it has no \"%s\"", KEY_VERSION);
    if (version > FORMAT_VERSION) {
        error_set(error, ERROR_UNSUPPORTED, "format version %lld is newer than this htt's %d",
                  version, FORMAT_VERSION);
        return error_suggest(error, "use a newer htt");
    }
    return true;
}

static bool read_request(const json_t *root, struct message *message, struct error *error)
{
    json_int_t lease_ms = json_integer_value(json_object_get(root, KEY_LEASE));
    message->lease = CLAMP(lease_ms, 0, LEASE_MAX_MS) * MILLISECOND;
    message->request.interval = SECOND;
    json_t *request = json_object_get(root, KEY_REQUEST);
    return fields_read(request, request_fields, &message->request, error) &&
           jobs_read_orders(request, &message->request, error);
}

static bool read_message(json_t *root, const struct overrides *overrides, struct message *message,
                         struct error *error)
{
    if (json_object_get(root, KEY_PROCESSES)) {
        message->kind = MESSAGE_PROCESSES;
        message->processes = processes_read(root, overrides->host, error);
        return message->processes;
    }
    if (json_is_string(json_object_get(root, KEY_PROGRESS))) {
        message->kind = MESSAGE_PROGRESS;
        message->progress = label_from(json_string_value(json_object_get(root, KEY_PROGRESS)));
        return true;
    }
    if (json_object_get(root, KEY_REQUEST)) {
        message->kind = MESSAGE_REQUEST;
        return read_request(root, message, error);
    }
    if (json_object_get(root, KEY_TROUBLE)) {
        message->kind = MESSAGE_TROUBLE;
        return fields_read(json_object_get(root, KEY_TROUBLE), error_fields, &message->end, error);
    }
    if (json_object_get(root, KEY_END)) {
        message->kind = MESSAGE_END;
        return fields_read(json_object_get(root, KEY_END), error_fields, &message->end, error);
    }
    message->kind = MESSAGE_ROUND;
    message->round = round_create();
    if (json_object_get(root, KEY_INTERVALS))
        return read_packed_round(root, NULL, overrides, message->round, error);
    json_int_t following = json_integer_value(json_object_get(root, KEY_FOLLOWING));
    message->following = (size_t)CLAMP(following, 0, JSON_INTERVALS_MAX - 1);
    return read_reported_interval(root, overrides, message->round, error);
}

/* False leaves it to the general way to read the line, or to say what is wrong with it. */
static bool read_packed_quickly(const char *line, size_t length, const struct overrides *overrides,
                                struct message *message)
{
    stack_list stacks = {0};
    size_t head_length = tables_read(overrides->cache, line, length, &stacks);
    if (head_length == 0)
        return false;
    AUTO_FREE char *head = memcpy(alloc_resize(NULL, head_length + 1, 1), line, head_length);
    head[head_length] = '}';
    json_auto_t *root = json_loadb(head, head_length + 1, 0, NULL);
    AUTO_RELEASE struct round *round = round_create();
    /* The version, the intervals and the absences: any other member could change its meaning. */
    bool read = json_object_size(root) == 3 && json_object_get(root, KEY_ABSENCES) &&
                read_packed_round(root, &stacks, overrides, round, &(struct error){0});
    array_each (stack, &stacks)
        shared_release(*stack);
    array_free(&stacks);
    if (read) {
        *message = (struct message){.kind = MESSAGE_ROUND, .round = round};
        round = NULL;
    }
    return read;
}

bool json_read_line(const char *line, size_t length, const struct overrides *overrides,
                    struct message *message, struct error *error)
{
    *message = (struct message){0};
    if (!json_check_limits(line, length, error))
        return false;
    if (overrides->cache && looks_packed(line, length) &&
        read_packed_quickly(line, length, overrides, message))
        return true;
    json_error_t fault;
    json_auto_t *root = json_loadb(line, length, 0, &fault);
    if (!root)
        return error_set(error, ERROR_INVALID, "not JSON at column %d: %s", fault.column,
                         fault.text);
    if (check_version(root, error) && read_message(root, overrides, message, error))
        return true;
    message_deinit(message);
    return false;
}

void message_deinit(struct message *message)
{
    shared_replace(&message->round, NULL);
    shared_replace(&message->processes, NULL);
    shared_replace(&message->progress, NULL);
}
