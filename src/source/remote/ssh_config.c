#include "source/remote/ssh_config.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

#define CONFIG_SIZE_MAX (16 * 1024 * 1024)
#define CONFIG_FILES_MAX 10000
#define SPACES " \t\r"

/* The work still to do, last first: a line of a config, or a file whose lines take its place. */
struct piece {
    char *text;
    bool is_path;
};

typedef ARRAY(struct piece) piece_stack;

void name_list_free(name_list *names)
{
    array_each (name, names)
        free(*name);
    array_free(names);
}

static char *in_ssh_folder(const char *name)
{
    const char *home = getenv("HOME");
    return text_format("%s/.ssh/%s", home ? home : "", name);
}

char *ssh_config_default_path(void)
{
    return in_ssh_folder("config");
}

/* The next argument, less its quotes, or NULL at the end or at a comment. */
static char *next_word(char **cursor)
{
    char *word = *cursor + strspn(*cursor, SPACES);
    if (!*word || *word == '#')
        return NULL;
    bool quoted = *word == '"' || *word == '\'';
    char *end = quoted ? strchrnul(word + 1, *word) : word + strcspn(word, SPACES);
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return word + quoted;
}

/* What follows the keyword and its optional '=', or NULL if the line has another keyword. */
static char *arguments_of(char *line, const char *keyword)
{
    line += strspn(line, SPACES);
    size_t length = strcspn(line, SPACES "=");
    if (length != strlen(keyword) || strncasecmp(line, keyword, length) != 0)
        return NULL;
    return line + length + strspn(line + length, SPACES "=");
}

static void push_lines(piece_stack *pieces, const char *path)
{
    AUTO_FREE char *text = file_read(AT_FDCWD, path, CONFIG_SIZE_MAX, NULL, &(struct error){0});
    if (!text)
        return;
    char *end = text + strlen(text);
    for (; (end = memrchr(text, '\n', (size_t)(end - text))); *end = '\0')
        array_push(pieces, (struct piece){.text = text_copy(end + 1)});
    array_push(pieces, (struct piece){.text = text_copy(text)});
}

static void push_included(piece_stack *pieces, char *arguments)
{
    glob_t found = {0};
    int flags = GLOB_TILDE;
    for (const char *word; (word = next_word(&arguments)); flags |= GLOB_APPEND) {
        AUTO_FREE char *pattern =
            *word == '/' || *word == '~' ? text_copy(word) : in_ssh_folder(word);
        glob(pattern, flags, NULL, &found);
    }
    for (size_t i = found.gl_pathc; i > 0; i--)
        array_push(pieces, (struct piece){text_copy(found.gl_pathv[i - 1]), true});
    globfree(&found);
}

static void read_line(char *line, piece_stack *pieces, name_list *names)
{
    char *files = arguments_of(line, "Include");
    char *hosts = arguments_of(line, "Host");
    if (files)
        push_included(pieces, files);
    for (const char *word; hosts && (word = next_word(&hosts));)
        if (!strpbrk(word, "*?!"))
            array_push(names, text_copy(word));
}

/* Reading each file only once ends any cycle of includes. */
static bool is_new(name_list *seen, const char *path)
{
    array_each (known, seen)
        if (strcmp(*known, path) == 0)
            return false;
    array_push(seen, text_copy(path));
    return seen->count <= CONFIG_FILES_MAX;
}

void ssh_config_list_hosts(const char *path, name_list *names)
{
    name_list seen = {0};
    piece_stack pieces = {0};
    array_push(&pieces, (struct piece){text_copy(path), true});
    while (pieces.count > 0) {
        struct piece piece = pieces.items[--pieces.count];
        if (!piece.is_path)
            read_line(piece.text, &pieces, names);
        else if (is_new(&seen, piece.text))
            push_lines(&pieces, piece.text);
        free(piece.text);
    }
    array_free(&pieces);
    name_list_free(&seen);
}
