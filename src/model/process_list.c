#include "model/process_list.h"

static void release_parts(void *value)
{
    struct process_list *list = value;
    array_each (entry, &list->entries) {
        shared_release(entry->host);
        shared_release(entry->user);
        shared_release(entry->name);
        shared_release(entry->command_line);
    }
    array_free(&list->entries);
}

struct process_list *process_list_create(void)
{
    static const struct shared_type type = {.release_parts = release_parts};
    return shared_create(&type, sizeof(struct process_list));
}

void process_list_add(struct process_list *list, const struct process_entry *like)
{
    struct process_entry entry = *like;
    entry.host = label_from(like->host);
    entry.user = label_from(like->user);
    entry.name = label_from(like->name);
    entry.command_line = label_from(like->command_line);
    array_push(&list->entries, entry);
}
