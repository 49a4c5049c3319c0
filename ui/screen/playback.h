/* Moving through time: in the timeline of a live source, or in a recording. */
#pragma once

#include "source/source.h"
#include "ui/terminal/canvas.h"

struct ui;

/* All zero unless the source is a recording. */
struct playback {
    bool active;
    struct outline outline;
    uint64_t position; /* of the round on show */
    bool awaiting;     /* the answer to a seek */
    bool playing;
    int64_t due; /* when to move on, while playing */
};

void playback_take_outline(struct ui *ui, const struct outline *outline);

/* Before the round goes into the timeline. */
void playback_take_round(struct ui *ui, const struct event *event);

/* Ignores a command that is not about time. */
void playback_obey(struct ui *ui, struct command command);

/* The instant at which playback_advance() has something to do, or NEVER. */
int64_t playback_deadline(const struct playback *playback);
void playback_advance(struct ui *ui);

/* Whether there is a timeline to draw, and the line that shows it. */
bool playback_is_shown(const struct ui *ui);
void playback_draw(const struct ui *ui, struct pen *pen);
