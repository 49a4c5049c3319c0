#include "source/remote/hosts.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

#define HOST_FILE_MAX (64 * 1024)
#define HOST_LENGTH_MAX 255
#define SEPARATORS ", \t\r\n"
#define WILDCARDS "*?"

struct selection {
    const char *ssh_config;
    name_list configured; /* read when a wildcard first needs it */
    name_list wanted, unwanted;
};

/* Enough for user@host, IPv6, ssh://host:port and pod/name. */
static bool is_safe(const char *name, const char *extra)
{
    for (const char *each = name; *each; each++) {
        bool starts_part = each == name || strchr("@/", each[-1]);
        if ((*each == '-' && starts_part) ||
            !(isalnum((unsigned char)*each) || strchr("-_.@:/%+", *each) || strchr(extra, *each)))
            return false;
    }
    return *name && strlen(name) <= HOST_LENGTH_MAX;
}

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool add_matches(struct selection *selection, const char *pattern, struct error *error)
{
    if (selection->configured.count == 0)
        ssh_config_list_hosts(selection->ssh_config, &selection->configured);
    size_t before = selection->wanted.count;
    array_each (name, &selection->configured)
        if (matches(pattern, *name) && is_safe(*name, ""))
            array_push(&selection->wanted, text_copy(*name));
    if (selection->wanted.count > before)
        return true;
    error_set(error, ERROR_USAGE, "no Host in %s matches '%s'", selection->ssh_config, pattern);
    return error_suggest(error, "list the hosts by name, or in an @FILE");
}

static bool too_many(struct error *error)
{
    return error_set(error, ERROR_USAGE, "--host names more than %d hosts", HOSTS_MAX);
}

static bool add_word(struct selection *selection, const char *word, struct error *error)
{
    const char *name = word + (*word == '!');
    if (!is_safe(name, WILDCARDS) || *name == '@') {
        error_set(error, ERROR_USAGE, "'%.80s' cannot be a host", word);
        return error_suggest(error, "a name has only letters, digits and -_.@:/%%+, and does not "
                                    "begin with a dash; options for ssh belong in --ssh");
    }
    if (selection->wanted.count > 10 * HOSTS_MAX)
        return too_many(error);
    if (name != word)
        array_push(&selection->unwanted, text_copy(name));
    else if (strpbrk(name, WILDCARDS))
        return add_matches(selection, name, error);
    else
        array_push(&selection->wanted, text_copy(strcasecmp(name, LOCAL_HOST) ? name : LOCAL_HOST));
    return true;
}

static bool add_file(struct selection *selection, const char *path, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size;
    AUTO_FREE char *text = file_read(AT_FDCWD, path, HOST_FILE_MAX, &size, error);
    if (text && strlen(text) != size)
        error_set(error, ERROR_USAGE, "%s is not UTF-8 text", path);
    if (!text || strlen(text) != size)
        return error_suggest(error, "after @, give a file with a host on each line");

    char *rest = text + (text_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        *strchrnul(line, '#') = '\0';
        for (const char *word; (word = strsep(&line, SEPARATORS));)
            if (*word && !add_word(selection, word, error))
                return error_prefix(error, "%s:%u", path, number);
    }
    return true;
}

static bool add_list(struct selection *selection, const char *list, struct error *error)
{
    AUTO_FREE char *copy = text_copy(list);
    for (char *rest = copy; rest;) {
        const char *item = text_trim(strsep(&rest, ",\n"));
        if (*item == '@' ? !add_file(selection, item + 1, error)
                         : *item && !add_word(selection, item, error))
            return false;
    }
    return true;
}

static bool any_matches(const name_list *patterns, const char *name)
{
    array_each (pattern, patterns)
        if (matches(*pattern, name))
            return true;
    return false;
}

bool hosts_resolve(const char *list, const char *ssh_config, name_list *hosts, struct error *error)
{
    struct selection selection = {.ssh_config = ssh_config};
    bool sound = add_list(&selection, list, error);
    for (size_t i = 0; sound && i < selection.wanted.count; i++) {
        const char *name = selection.wanted.items[i];
        if (!any_matches(&selection.unwanted, name) && !any_matches(hosts, name))
            array_push(hosts, text_copy(name));
        sound = hosts->count <= HOSTS_MAX || too_many(error);
    }
    if (sound && hosts->count == 0) {
        error_set(error, ERROR_USAGE, "--host '%.80s' leaves no host", list);
        sound = error_suggest(error, "name at least one, as in --host 'es*,!es3'");
    }
    name_list_free(&selection.configured);
    name_list_free(&selection.wanted);
    name_list_free(&selection.unwanted);
    return sound;
}
