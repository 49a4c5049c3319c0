#include "ui/views/profile.h"

#include "ui/screen/state.h"

enum hot_type frames_profile(const struct view *view, struct profile *profile)
{
    struct intervals intervals = view_intervals(view);
    enum hot_type type = view->ui->request.type;
    bool any = false;
    array_each (interval, &intervals)
        any = any || (*interval)->type == type;
    if (!any && intervals.count)
        type = intervals.items[0]->type;

    /* A process that is gone or silent would go on weighing as it last did. */
    array_each (interval, &intervals) {
        bool fresh = report_is_fresh(ui_round(view->ui), *interval);
        if ((*interval)->type == type && (fresh || intervals.count == 1))
            profile_add_interval(profile, *interval, view->ui->show_idle);
    }
    return type;
}

void frames_want(const struct view *view, struct request *request)
{
    request->top = ALL_THREADS;
    request->show_idle = view->ui->show_idle;
}
