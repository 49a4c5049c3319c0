#include "source/live/selector.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "model/interval.h"
#include "runtime/hotspot/command_line.h"

#define COMMAND_LINE_MAX 1024

struct search {
    const char *pattern;
    id_list *pids;
};

struct listing {
    const char *host;
    struct process_list *list;
};

static const char *java_main(const struct listed_process *process)
{
    return command_line_is_java(process->command, process->arguments)
               ? command_line_main_class(process->arguments)
               : NULL;
}

bool selector_matches(const char *pattern, const struct listed_process *process)
{
    const char *main = java_main(process);
    const char *simple = main && !text_ends_with(main, ".jar") ? strrchr(main, '.') : NULL;
    const char *names[] = {
        process->command,
        process->arguments[0] ? text_base_name(process->arguments[0]) : NULL,
        main,
        simple ? simple + 1 : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && fnmatch(pattern, names[i], FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static void add_if_matching(void *context, const struct listed_process *process)
{
    struct search *search = context;
    if (selector_matches(search->pattern, process))
        array_push(search->pids, process->pid);
}

static bool resolve_one(const char *target, struct machine *machine, id_list *pids,
                        struct error *error)
{
    int64_t id;
    if (text_to_integer(target, 1, INT32_MAX, &id)) {
        pid_t pid;
        if (!process_of_thread((pid_t)id, &pid, error))
            return false;
        array_push(pids, pid);
        return true;
    }
    if (!target[strspn(target, "-0123456789")]) {
        error_set(error, ERROR_USAGE, "'%s' is no process id", target);
        return error_suggest(error, "run htt with no arguments to pick one from a list");
    }
    size_t before = pids->count;
    if (!machine_list_processes(machine, add_if_matching, &(struct search){target, pids}, error))
        return false;
    if (pids->count > before)
        return true;
    error_set(error, ERROR_GONE, "no process is named '%s'", target);
    return error_suggest(error, "try a wildcard such as '*%.100s*', or run htt alone for a list",
                         target);
}

bool selector_resolve(const char *targets, struct machine *machine, id_list *pids,
                      struct error *error)
{
    AUTO_FREE char *copy = text_copy(targets);
    char *rest = copy;
    for (char *target; (target = strsep(&rest, ","));)
        if (*(target = text_trim(target)) && !resolve_one(target, machine, pids, error))
            return false;
    id_list_tidy(pids);
    if (pids->count > 0 && pids->count <= SELECTED_MAX)
        return true;
    error_set(error, ERROR_USAGE, "'%s' names %zu processes", targets, pids->count);
    return error_suggest(error, "name from 1 to %d", SELECTED_MAX);
}

static void add_to_list(void *context, const struct listed_process *process)
{
    struct listing *listing = context;
    char line[COMMAND_LINE_MAX] = "";
    size_t used = 0;
    for (char *const *word = process->arguments; *word && used < sizeof line; word++)
        used += (size_t)snprintf(line + used, sizeof line - used, "%s%s", used ? " " : "", *word);
    const char *main = java_main(process);
    struct process_entry entry = no_process;
    entry.host = listing->host;
    entry.pid = process->pid;
    entry.user = process->user;
    entry.name = main ? main : process->command;
    entry.command_line = line;
    entry.java = main != NULL;
    entry.threads = process->threads;
    entry.cpu = figure_rounded(process->cpu);
    entry.resident = process->resident;
    process_list_add(listing->list, &entry);
}

struct process_list *selector_list(struct machine *machine, const char *host, struct error *error)
{
    struct listing listing = {host, process_list_create()};
    if (machine_list_processes(machine, add_to_list, &listing, error))
        return listing.list;
    shared_release(listing.list);
    return NULL;
}
