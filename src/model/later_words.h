/*
 * The frame kinds and reasons that a later htt wrote and this one has no row for. They are numbered
 * as they come, and kept for the whole run, so that they can be shown and written as they were
 * read.
 */
#pragma once

#include <stdint.h>

#define LATER_WORDS_MAX 64

/* From 1. It is 0 if there are too many, or for anything but a few plain words. */
uint8_t later_word_number(const char *word);

const char *later_word(uint8_t number);
