/* What the views of hot frames share. */
#pragma once

#include "model/analysis/hot_frames.h"
#include "ui/screen/view.h"

/* Of all the processes that the view is about. Returns the type of time that it is of. */
enum hot_type frames_profile(const struct view *view, struct profile *profile);

/* Asks for the stacks of every thread. */
void frames_want(const struct view *view, struct request *request);
