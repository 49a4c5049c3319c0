/*
 * Puts the ways from the roots to a graph's samples into words, and adds up those that are alike.
 */
#pragma once

#include "model/heap.h"
#include "runtime/hotspot/census/roots.h"

/* The percentage of the sampled bytes that no root leads to. */
double paths_unreached_share(const struct roots *roots);

/* Fills in `census->holders`, with shares of the bytes that a root leads to. False if cancelled. */
bool paths_describe(const struct roots *roots, struct progress *progress, struct census *census);
