/* A profile's stacks, merged by function from the outermost frame inwards. */
#pragma once

#include "model/analysis/profile.h"

struct call_node {
    const struct frame *frame; /* one of the function's frames; NULL in the root */
    double total, self;        /* weights: with its callees, and without */
    size_t depth;              /* 0 in the root */
    size_t parent;             /* an index; 0 in the root */
    size_t end; /* the index after its last descendant: its next sibling, if below parent's end */
};

/*
 * The nodes as an outline lists them: the root first, and after each node its callees, heaviest
 * first. The root's `self` is the weight that has no frames. array_free() it.
 */
typedef ARRAY(struct call_node) call_tree;

call_tree call_tree_of(const struct profile *profile);
