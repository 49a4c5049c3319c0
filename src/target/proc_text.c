#include "target/proc_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

/* Sums and differences of a few such numbers cannot overflow. */
#define NUMBER_MAX (INT64_MAX / 4)

/* Fields of stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_FLAGS = 9,
    STAT_USER_TICKS = 14,
    STAT_STACK_START = 28,
};

static bool take_word(const char **cursor, int base, uint64_t *value)
{
    char *end;
    *value = strtoull(*cursor, &end, base);
    bool any = end != *cursor;
    *cursor = end;
    return any;
}

static bool take_count(const char **cursor, int64_t *count)
{
    uint64_t value;
    if (!take_word(cursor, 10, &value) || value > NUMBER_MAX)
        return false;
    *count = (int64_t)value;
    return true;
}

static const char *skip_fields(const char *text, int count)
{
    while (count-- > 0) {
        text += strspn(text, " ");
        text += strcspn(text, " ");
    }
    return text;
}

bool counters_equal(const struct counters *a, const struct counters *b)
{
    return a->cpu == b->cpu && a->queue == b->queue && a->slices == b->slices;
}

bool parse_schedstat(const char *text, struct counters *counters)
{
    return take_count(&text, &counters->cpu) && take_count(&text, &counters->queue) &&
           take_count(&text, &counters->slices);
}

bool parse_stat(const char *text, struct task_stat *stat)
{
    /* The name may hold anything, parentheses too, but nothing after it does. */
    const char *open = strchr(text, '(');
    const char *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;
    size_t length = MIN((size_t)(close - open - 1), sizeof stat->name - 1);
    *(char *)mempcpy(stat->name, open + 1, length) = '\0';
    stat->state = close[2];

    uint64_t flags;
    text = skip_fields(close + 1, STAT_FLAGS - STAT_STATE);
    if (!take_word(&text, 10, &flags))
        return false;
    stat->of_kernel = flags & KERNEL_THREAD_FLAG;

    int64_t user;
    int64_t system;
    text = skip_fields(text, STAT_USER_TICKS - STAT_FLAGS - 1);
    if (!take_count(&text, &user) || !take_count(&text, &system))
        return false;
    stat->ticks = user + system;
    text = skip_fields(text, STAT_STACK_START - STAT_USER_TICKS - 2);
    return take_word(&text, 10, &stat->stack_start);
}

/* "NUMBER ARGUMENT... SP PC", or "-1 SP PC", or "running". */
bool parse_syscall(const char *text, struct syscall_info *call)
{
    uint64_t number;
    if (!take_word(&text, 10, &number))
        return false;
    *call = (struct syscall_info){.number = MAX((long)number, NO_SYSTEM_CALL)};
    for (size_t i = 0; call->number != NO_SYSTEM_CALL && i < COUNT_OF(call->arguments); i++)
        if (!take_word(&text, 16, &call->arguments[i]))
            return false;
    return take_word(&text, 16, &call->sp) && take_word(&text, 16, &call->pc);
}

/* "ORDINAL: [->] KIND ADVISORY MODE PID MAJOR:MINOR:INODE START END" */
bool parse_file_lock(const char *line, struct file_lock *lock)
{
    if (!take_count(&line, &lock->ordinal) || *line++ != ':')
        return false;
    lock->waiting = strncmp(line + strspn(line, " "), "->", 2) == 0;
    line = skip_fields(line, lock->waiting ? 4 : 3);

    uint64_t pid;
    uint64_t device;
    if (!take_word(&line, 10, &pid) || !take_word(&line, 16, &device) || *line++ != ':' ||
        !take_word(&line, 16, &device) || *line++ != ':')
        return false;
    lock->pid = (pid_t)pid;
    return take_word(&line, 10, &lock->inode);
}

const char *find_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    while (strncmp(text, key, length) != 0) {
        text = strchr(text, '\n');
        if (!text)
            return NULL;
        text++;
    }
    return text + length;
}

int64_t parse_field(const char *text, const char *key)
{
    const char *field = find_field(text, key);
    int64_t value;
    return field && take_count(&field, &value) ? value : -1;
}

pid_t parse_inner_tid(const char *status)
{
    const char *field = find_field(status, "NSpid:");
    int64_t tid = 0;
    while (field && *field == '\t' && take_count(&field, &tid))
        continue;
    return (pid_t)MIN(tid, INT32_MAX);
}
