/* A list of processes (model/process_list.h), as members of the open JSON object. */
#pragma once

#include "model/process_list.h"
#include "report/json/field.h"

/* If `packed`, each entry leaves out the keys in which it equals the one before it. */
void processes_write(struct emitter *out, const struct process_list *list, bool packed);

/* For a report: the key "machine", with the list and its findings. */
void processes_write_report(struct emitter *out, const struct process_list *list);

/* For the caller to release, or NULL. `host` is for the entries to carry. */
struct process_list *processes_read(json_t *object, const char *host, struct error *error);
