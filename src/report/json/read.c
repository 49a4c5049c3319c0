#include "report/json/read.h"

#include <string.h>

#include "report/json/jobs.h"
#include "report/json/processes.h"
#include "report/json/read_round.h"
#include "report/json/schema.h"

#define LEASE_MAX_MS (INT64_C(86400) * 1000)

#define QUOTED(text) #text
#define AS_TEXT(number) QUOTED(number)

bool json_looks_packed(const char *line, size_t length)
{
    static const char start[] =
        "{\"" KEY_VERSION "\":" AS_TEXT(FORMAT_VERSION) ",\"" KEY_INTERVALS "\":[{";
    return length >= strlen(start) && memcmp(line, start, strlen(start)) == 0;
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
        return read_packed_round(root, overrides, message->round, error);
    json_int_t following = json_integer_value(json_object_get(root, KEY_FOLLOWING));
    message->following = (size_t)CLAMP(following, 0, JSON_INTERVALS_MAX - 1);
    return read_reported_interval(root, overrides, message->round, error);
}

bool json_read_line(const char *line, size_t length, const struct overrides *overrides,
                    struct message *message, struct error *error)
{
    *message = (struct message){0};
    if (!json_check_limits(line, length, error))
        return false;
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
