#include "ui/screen/gathering.h"

#include "ui/screen/state.h"

enum gathering_step gathering_advance(struct gathering *gathering, const struct ui *ui)
{
    const struct round *round = ui_round(ui);
    bool same_settings = gathering->last && gathering->type == ui->request.type &&
                         gathering->show_idle == ui->show_idle;
    if (same_settings && round == gathering->last)
        return GATHER_NOTHING;
    bool goes_on = same_settings && round && !ui_is_paused(ui) &&
                   round_date(round) >= round_date(gathering->last);
    shared_replace(&gathering->last, shared_retain(round));
    gathering->type = ui->request.type;
    gathering->show_idle = ui->show_idle;
    gathering->rounds = goes_on ? gathering->rounds + 1 : 1;
    return goes_on ? GATHER_MORE : GATHER_AFRESH;
}

void gathering_restart(struct gathering *gathering)
{
    shared_replace(&gathering->last, NULL);
}
