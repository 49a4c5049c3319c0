#include "ui/screen/visits.h"

#include "base/text.h"
#include "ui/screen/state.h"

static void forget(visited_list *visited, struct visited *one)
{
    shared_release(one->host);
    *one = visited->items[--visited->count];
}

void visit_begin(struct view *view, const char *host, pid_t pid)
{
    view->host = shared_retain(host);
    view->pid = pid;
    view->visits = true;
    visited_list *visited = &view->ui->visited;
    for (size_t i = visited->count; i-- > 0;)
        if (visited->items[i].pid == pid && visited->items[i].host == host)
            forget(visited, &visited->items[i]);
}

void visit_end(const struct view *view)
{
    timeline_drop_process(&view->ui->timeline, view->host, view->pid);
    array_push(&view->ui->visited, (struct visited){shared_retain(view->host), view->pid});
}

void visit_fail(struct ui *ui)
{
    const struct view *top = *array_last(&ui->views);
    if (top->visits && !view_interval(top))
        view_close(ui);
}

void visits_want(const struct ui *ui, struct request *request)
{
    array_each (each, &ui->views) {
        const struct view *view = *each;
        if (view->visits) {
            tid_set_add(&request->visits, view->pid);
            text_store(request->visit_host, sizeof request->visit_host,
                       view->host ? view->host : "");
        }
    }
}

const struct round *visits_filter(struct ui *ui, const struct round *round)
{
    const struct round *kept = shared_retain(round);
    for (size_t i = ui->visited.count; i-- > 0;) {
        struct visited *one = &ui->visited.items[i];
        if (round_find(kept, one->host, one->pid))
            shared_replace(&kept, round_without(kept, one->host, one->pid));
        else
            forget(&ui->visited, one);
    }
    return kept;
}

void visits_forget(visited_list *visited)
{
    while (visited->count)
        forget(visited, visited->items);
    array_free(visited);
}
