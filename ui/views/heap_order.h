/*
 * What the views of the heap share: the order for a census, and how it is going. The order stays in
 * the screen's request when they close, so that a later census can be compared with the first.
 */
#pragma once

#include "model/heap.h"
#include "ui/screen/state.h"

/* Of the view's process. NULL if there is none yet. */
const struct census *heap_census(const struct view *view);

/* Starts a census, with the holders of `held` unless that is NULL. A recording takes no orders. */
void heap_order(const struct view *view, const char *held, bool quick);

bool heap_is_awaited(const struct view *view);

/* Whether there was a census under way to stop. */
bool heap_cancel(const struct view *view);

/* Why the last order failed, or NULL. */
const char *heap_failure(const struct view *view);

/* For a view_type. */
void heap_want(const struct view *view, struct request *request);

/* A progress bar, or why the last order failed, or nothing. */
void heap_draw_progress(const struct view *view, struct pen *pen);

/* The paths to the instances of the class with this label, in the process of `parent`. */
void holders_open(const struct view *parent, const char *class);
