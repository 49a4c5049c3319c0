/* The processes to pick from, busiest first. */
#include <stdio.h>
#include <string.h>

#include "ui/draw/names.h"
#include "ui/views/views.h"

struct picker {
    struct view view;
    ARRAY(const struct process_entry *) entries;
    bool several_hosts;
    struct table table;
};

static const struct process_entry *as_entry(const void *row)
{
    return row;
}

static void draw_text(struct pen *cell, enum role role, const char *text)
{
    pen_text(cell, role, text ? text : "-");
}

static void draw_host(struct pen *cell, const void *row)
{
    draw_text(cell, ROLE_TEXT, as_entry(row)->host);
}

static void draw_pid(struct pen *cell, const void *row)
{
    pen_right(cell, ROLE_TEXT, "%d", as_entry(row)->pid);
}

static void draw_user(struct pen *cell, const void *row)
{
    draw_text(cell, ROLE_TEXT, as_entry(row)->user);
}

static void draw_cpu(struct pen *cell, const void *row)
{
    draw_percent(cell, ROLE_CPU, as_entry(row)->cpu);
}

static void draw_threads(struct pen *cell, const void *row)
{
    draw_count(cell, ROLE_TEXT, as_entry(row)->threads);
}

static void draw_memory(struct pen *cell, const void *row)
{
    draw_size(cell, ROLE_TEXT, as_entry(row)->resident);
}

static void draw_name(struct pen *cell, const void *row)
{
    const struct process_entry *entry = row;
    AUTO_FREE char *name = function_shorten(entry->name ? entry->name : "-", cell->width);
    pen_text(cell, entry->java ? ROLE_JAVA : ROLE_STRONG, name);
}

static void draw_command(struct pen *cell, const void *row)
{
    draw_text(cell, ROLE_FAINT, as_entry(row)->command_line);
}

enum {
    HOST,
    CPU = 3,
};

static const struct column columns[] = {
    [HOST] = {"HOST", 10, 20, 1, ALIGN_LEFT, .draw = draw_host},
    {"PID", 7, 0, 1, ALIGN_RIGHT, .draw = draw_pid},
    {"USER", 8, 0, 4, ALIGN_LEFT, .draw = draw_user},
    [CPU] = {"CPU%", 6, 0, 1, ALIGN_RIGHT, .draw = draw_cpu},
    {"THREADS", 7, 0, 2, ALIGN_RIGHT, .draw = draw_threads},
    {"MEMORY", 9, 0, 5, ALIGN_RIGHT, .draw = draw_memory},
    {"NAME", 15, 32, 1, ALIGN_LEFT, .draw = draw_name},
    {"COMMAND", 20, 1000, 3, ALIGN_LEFT, .draw = draw_command},
};

static bool entry_matches(const char *filter, const struct process_entry *entry)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", entry->pid);
    return strcmp(filter, pid) == 0 || filter_matches(filter, entry->name) ||
           filter_matches(filter, entry->command_line) ||
           (entry->user && strcasecmp(filter, entry->user) == 0);
}

static int compare_entries(const void *first, const void *second)
{
    const struct process_entry *a = *(const struct process_entry *const *)first;
    const struct process_entry *b = *(const struct process_entry *const *)second;
    int order = COMPARE(fmax(b->cpu, -1), fmax(a->cpu, -1));
    if (!order)
        order = COMPARE(b->threads, a->threads);
    if (!order)
        order = COMPARE(fmax(b->resident, -1), fmax(a->resident, -1));
    return order ? order : COMPARE(a->pid, b->pid);
}

static uint64_t entry_key(const void *context, size_t index)
{
    const struct process_entry *entry = ((const struct picker *)context)->entries.items[index];
    return thread_key(entry->host, entry->pid);
}

static void update(struct view *view)
{
    struct picker *self = (struct picker *)view;
    const struct process_list *list = view->ui->processes;
    self->entries.count = 0;
    array_each (entry, &list->entries) {
        self->several_hosts = self->several_hosts || entry->host != list->entries.items[0].host;
        if (entry_matches(view->filter, entry))
            array_push(&self->entries, entry);
    }
    array_sort(&self->entries, compare_entries);
    cursor_update(&view->cursor, self->entries.count, entry_key, self);
}

static void draw_entry(struct pen *line, const void *context, size_t index)
{
    const struct picker *self = context;
    table_draw_row(&self->table, line, self->entries.items[index]);
}

static void draw(struct view *view, struct pen *pen)
{
    struct picker *self = (struct picker *)view;
    self->table = (struct table){.columns = columns,
                                 .count = COUNT_OF(columns),
                                 .omitted = self->several_hosts ? 0 : 1U << HOST,
                                 .sorted = &columns[CPU]};
    table_begin(&self->table, pen);
    cursor_draw(&view->cursor, pen, draw_entry, self);
    if (!self->entries.count)
        view_draw_nothing(pen, "No process matches.");
}

static bool obey(struct view *view, struct command command)
{
    const struct picker *self = (struct picker *)view;
    if (cursor_move(&view->cursor, &command))
        return true;
    if (command.action != ACTION_OPEN || !self->entries.count)
        return false;
    ui_watch(view->ui, self->entries.items[view->cursor.selected]);
    return true;
}

static void deinit(struct view *view)
{
    array_free(&((struct picker *)view)->entries);
}

static const struct hint hints[] = {
    {ACTION_OPEN, "watch", 2, 0}, {ACTION_FILTER, "filter", 3, 0}, {0}};

const struct view_type picker_view = {
    .size = sizeof(struct picker),
    .hints = hints,
    .filters = true,
    .update = update,
    .draw = draw,
    .obey = obey,
    .deinit = deinit,
};
