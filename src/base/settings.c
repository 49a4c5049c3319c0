#include "base/settings.h"

#include <ctype.h>
#include <fcntl.h>
#include <ini.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

struct parser {
    const char *rest;
    int line;
    int failed_line; /* where `error` was set, or 0 */
    setting_handler *handler;
    void *context;
    struct error *error;
};

/* Feeds inih whole lines. Left to itself it would split a long one in two. */
static char *next_line(char *line, int size, void *stream)
{
    struct parser *parser = stream;
    if (!*parser->rest || parser->failed_line)
        return NULL;
    parser->line++;
    size_t length = strcspn(parser->rest, "\r\n");
    if (length > SETTINGS_LINE_MAX || length >= (size_t)size) {
        error_set(parser->error, ERROR_USAGE, "the line is too long");
        error_suggest(parser->error, "keep it to %d bytes", SETTINGS_LINE_MAX);
        parser->failed_line = parser->line;
        return NULL;
    }
    *(char *)mempcpy(line, parser->rest, length) = '\0';
    char *comment = strstr(line, " # "); /* with both spaces, since "Worker #1" is a name */
    if (comment)
        *comment = '\0';
    parser->rest += length;
    parser->rest += *parser->rest == '\r';
    parser->rest += *parser->rest == '\n';
    return line;
}

static char *lower_case_copy(const char *text)
{
    char *copy = text_copy(text);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

static int take_setting(void *user, const char *section, const char *key, const char *value)
{
    struct parser *parser = user;
    AUTO_FREE char *plain_section = lower_case_copy(section);
    AUTO_FREE char *plain_key = lower_case_copy(key);
    struct setting setting = {text_trim(plain_section), plain_key, value};
    if (parser->handler(parser->context, &setting, parser->error))
        return 1;
    parser->failed_line = parser->line;
    return 0;
}

bool settings_parse(const char *text, const char *origin, setting_handler *handler, void *context,
                    struct error *error)
{
    ini_allow_multiline = false; /* an indented line is a line of its own */
    ini_stop_on_first_error = true;
    ini_max_line = SETTINGS_LINE_MAX + 3;

    struct parser parser = {.rest = text, .handler = handler, .context = context, .error = error};
    int bad_line = ini_parse_stream(next_line, &parser, take_setting, &parser);
    if (!bad_line && !parser.failed_line)
        return true;
    if (!parser.failed_line) {
        error_set(error, ERROR_USAGE, "this is no setting");
        error_suggest(error, "write 'key = value', '[section]' or '# comment'");
    }
    error->kind = ERROR_USAGE;
    return error_prefix(error, "%s:%d", origin, parser.line);
}

bool settings_load(const char *path, setting_handler *handler, void *context, struct error *error)
{
    size_t size;
    AUTO_FREE char *text = file_read(AT_FDCWD, path, SETTINGS_FILE_MAX, &size, error);
    if (!text)
        return false;
    if (strlen(text) != size) {
        error_set(error, ERROR_USAGE, "%s is not plain text", path);
        return error_suggest(error, "save it as UTF-8");
    }
    return settings_parse(text, path, handler, context, error);
}

bool settings_load_default(const char *name, setting_handler *handler, void *context,
                           struct error *error)
{
    AUTO_FREE char *path = settings_path(name);
    return !path || settings_load(path, handler, context, error) || error->kind == ERROR_GONE ||
           error->kind == ERROR_DENIED;
}

char *settings_path(const char *name)
{
    /* The XDG specification has a relative path ignored. */
    const char *base = getenv("XDG_CONFIG_HOME");
    if (base && *base == '/')
        return text_format("%s/htt/%s", base, name);
    const char *home = getenv("HOME");
    return home && *home ? text_format("%s/.config/htt/%s", home, name) : NULL;
}
