#include "source/live/subject.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "runtime/hotspot/command_line.h"
#include "source/live/java.h"
#include "target/cpu.h"
#include "target/rights.h"

static const char *read_name(const struct process *process)
{
    size_t size = 0;
    AUTO_FREE char *line = process_read_file(process, "cmdline", &size);
    ARRAY(char *) arguments = {0};
    for (size_t at = 0; line && at < size; at += strlen(line + at) + 1)
        array_push(&arguments, line + at);
    array_push(&arguments, NULL);

    struct task main_thread;
    struct task_stat stat = {.name = "?"};
    task_init(&main_thread, process, process->pid);
    task_stat(&main_thread, &stat);
    const char *main = command_line_is_java(stat.name, arguments.items)
                           ? command_line_main_class(arguments.items)
                           : NULL;
    array_free(&arguments);
    return label_from(main ? main : stat.name);
}

static bool is_32_bit(const struct process *process)
{
    unsigned char identity[EI_NIDENT];
    AUTO_CLOSE int program = process_open_file(process, "exe", O_RDONLY);
    return read(program, identity, sizeof identity) == sizeof identity &&
           identity[EI_CLASS] == ELFCLASS32;
}

/* Nothing is mapped at address 0, and only a reader with the right gets to learn that. */
static bool may_read_memory(const struct process *process)
{
    char byte;
    return memory_read(&process->live.memory, 0, &byte, 1) || errno == EFAULT;
}

static bool may_read_maps(const struct process *process)
{
    AUTO_CLOSE int maps = process_open_file(process, "maps", O_RDONLY);
    return maps >= 0;
}

/* Why its system calls and stacks would be misread, as a note; NULL if they can be trusted. */
static const char *why_foreign(const struct process *process, const struct task_stat *stat)
{
    if (stat->of_kernel)
        return "no stacks: this is a thread of the kernel; perf top shows where it runs";
    if (is_32_bit(process))
        return "no stacks, and no lock is told from a wait: this is a 32-bit process";
    return NULL;
}

static const char *explain_sight(const struct subject *subject)
{
    if (!cpu_perf_mask)
        return label_from("no stacks: htt walks them on x86-64 only");
    if (subject->sees_calls && subject->sees_memory)
        return NULL;
    struct rights rights;
    rights_read(&subject->process, &rights);
    AUTO_FREE char *why = rights_explain_memory(&rights);
    return label_format("%s: %s",
                        subject->space ? "no stacks of sleeping threads, locks or Java"
                                       : "no stacks, wait or block",
                        why);
}

static void forget_program(struct subject *subject)
{
    java_close(subject);
    unwinder_destroy(subject->unwinder);
    address_space_destroy(subject->space);
    subject->unwinder = NULL;
    subject->space = NULL;
    subject->code_size = 0;
    map_clear(&subject->futex_reasons, NULL);
    shared_replace(&subject->name, NULL);
    shared_replace(&subject->sight_note, NULL);
}

/* At first and after each exec, which can change the rights too. */
static void meet_program(struct subject *subject, struct task *live, const struct task_stat *stat)
{
    forget_program(subject);
    const struct process *process = &subject->process;
    const char *foreign = why_foreign(process, stat);
    struct syscall_info call;
    subject->name = read_name(process);
    subject->sees_calls = !foreign && task_syscall(live, &call) != SYSCALL_DENIED;
    subject->sees_memory = may_read_memory(process);
    if (cpu_perf_mask && !foreign && may_read_maps(process)) {
        subject->space = address_space_create(process, subject->sees_memory);
        subject->unwinder = unwinder_create(subject->space, &process->live.memory);
    }
    subject->sight_note = foreign ? label_from(foreign) : explain_sight(subject);
    array_each (tracker, &subject->census.all)
        tracker_unsettle(*tracker);
}

/* Reading the maps of ten thousand threads is slow, and their stacks change them all the time. */
static bool code_has_changed(struct subject *subject, const struct task *live)
{
    char status[4096];
    task_read(live, "status", status, sizeof status);
    int64_t size = parse_field(status, "VmExe:") + parse_field(status, "VmLib:");
    bool changed = size != subject->code_size;
    subject->code_size = size;
    return changed;
}

/* The thread through which the process is reached. A main thread that has exited is still listed.
 */
static struct tracker *find_live_thread(struct subject *subject, bool thorough,
                                        struct task_stat *stat)
{
    while (census_update(&subject->census, thorough)) {
        struct tracker *live = census_find(&subject->census, subject->process.live.tid);
        if (task_stat(&live->task, stat) && stat->state != 'Z' && stat->state != 'X')
            return live;
        live->ended = true;
    }
    /* A thread that calls exec takes over the main thread's id, even from a dead one. */
    struct tracker *main = census_find(&subject->census, subject->process.pid);
    if (!main || !task_stat(&main->task, stat) || stat->state == 'Z' || stat->state == 'X')
        return NULL;
    main->ended = false;
    subject->process.live.tid = subject->process.pid;
    return main;
}

bool subject_refresh(struct subject *subject, bool thorough)
{
    struct task_stat stat;
    struct tracker *live = find_live_thread(subject, thorough, &stat);
    if (!live)
        return false;
    if (!subject->name || (stat.stack_start && stat.stack_start != subject->stack_start))
        meet_program(subject, &live->task, &stat);
    subject->stack_start = stat.stack_start ? stat.stack_start : subject->stack_start;

    bool code_changed = subject->space && code_has_changed(subject, &live->task);
    if (code_changed)
        address_space_refresh(subject->space, true);
    java_refresh(subject, code_changed);
    if (subject->jvm)
        address_space_spare_debug_files(
            subject->space); /* its system libraries are beside the point */
    return true;
}

void subject_begin_period(struct subject *subject)
{
    map_clear(&subject->futex_reasons, NULL);
    if (subject->space)
        address_space_refresh(subject->space, false);
}

bool subject_open(struct subject *subject, pid_t pid, struct error *error)
{
    *subject = (struct subject){0};
    if (!process_open(&subject->process, pid, error))
        return false;
    census_init(&subject->census, &subject->process);
    if (subject_refresh(subject, false))
        return true;
    subject_close(subject);
    return error_set(error, ERROR_GONE, "process %d has exited", pid);
}

void subject_close(struct subject *subject)
{
    forget_program(subject);
    census_deinit(&subject->census);
    process_close(&subject->process);
}

void subject_add_notes(const struct subject *subject, struct interval *interval)
{
    const char *bare = subject->unwinder ? unwinder_module_without_tables(subject->unwinder) : NULL;
    if (subject->sight_note)
        interval_note(interval, "%s", subject->sight_note);
    if (subject->jvm_note)
        interval_note(interval, "%s", subject->jvm_note);
    if (bare)
        interval_note(interval,
                      "stacks through %s may end early or skip a caller: it has no unwind tables",
                      bare);
    if (!subject->process.has_schedstat)
        interval_note(interval, "no queue time, and CPU time in ticks: the kernel was built "
                                "without CONFIG_SCHED_INFO");
}
