#include "source/record/condition.h"

#include <string.h>
#include <strings.h>

static const char *const figure_names[CONDITION_FIGURE_COUNT] = {
    [CONDITION_CPU] = "cpu",
    [CONDITION_BLOCK] = "block",
    [CONDITION_QUEUE] = "queue",
    [CONDITION_PAUSE] = "pause",
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Steps past `word` and the spaces after it, if it is next. */
static bool take(const char **cursor, const char *word)
{
    bool found = strncasecmp(*cursor, word, strlen(word)) == 0;
    if (found)
        *cursor = skip_spaces(*cursor + strlen(word));
    return found;
}

static bool parse(const char *cursor, struct condition *condition)
{
    condition->figure = 0;
    while (!take(&cursor, figure_names[condition->figure]))
        if (++condition->figure == CONDITION_FIGURE_COUNT)
            return false;
    condition->or_equal = take(&cursor, ">=");
    if (!condition->or_equal && !take(&cursor, ">"))
        return false;
    char *end;
    condition->percent = strtod(cursor, &end);
    if (end == cursor || end != cursor + strspn(cursor, "0123456789."))
        return false;
    cursor = skip_spaces(end);
    take(&cursor, "%");
    return !*cursor;
}

static bool passes(const struct condition *condition, double percent)
{
    return condition->or_equal ? percent >= condition->percent : percent > condition->percent;
}

bool condition_parse(const char *text, struct condition *condition, struct error *error)
{
    if (!parse(skip_spaces(text), condition)) {
        error_set(error, ERROR_USAGE, "--when cannot be '%.60s'", text);
        return error_suggest(error, "give cpu, block, queue or pause and a percentage, in quotes "
                                    "for the shell: --when 'cpu>80'");
    }
    if (!passes(condition, 100)) {
        error_set(error, ERROR_USAGE, "--when '%.60s' can never be met", text);
        return error_suggest(error, "it is a percentage of one thread's time: give less than 100");
    }
    return true;
}

bool condition_is_met(const struct condition *condition, const struct interval *interval,
                      bool show_idle)
{
    if (interval->exited)
        return false;
    if (condition->figure == CONDITION_PAUSE)
        return passes(condition, interval->jvm.pause);
    array_each (each, &interval->threads) {
        const struct thread *thread = *each;
        const double figures[] = {
            [CONDITION_CPU] = thread->cpu,
            [CONDITION_BLOCK] = thread->block,
            [CONDITION_QUEUE] = thread->queue,
        };
        if ((show_idle || !thread->idle) && passes(condition, figures[condition->figure]))
            return true;
    }
    return false;
}
