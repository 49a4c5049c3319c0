/* Visits: processes that are watched only while a wait is being followed into them. */
#pragma once

#include "model/interval.h"
#include "model/request.h"

struct ui;
struct view;

/* The processes whose visit is over, and which the source may yet put in a round. */
typedef ARRAY(struct visited {
    const char *host; /* a reference */
    pid_t pid;
}) visited_list;

/* Makes a view that has just been opened be about a process that is not in the round yet. */
void visit_begin(struct view *view, const char *host, pid_t pid);

/* As that view closes: the process leaves the timeline, so that going back finds all as it was. */
void visit_end(const struct view *view);

/* Closes the top view if it still waits for its process, which the source has refused. */
void visit_fail(struct ui *ui);

void visits_want(const struct ui *ui, struct request *request);

/* A reference to a new round, less the processes whose visit is over. */
const struct round *visits_filter(struct ui *ui, const struct round *round);

void visits_forget(visited_list *visited);
