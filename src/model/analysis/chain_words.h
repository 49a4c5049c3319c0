/* A thread's wait and the chain behind it, in words. All are printable, for the caller to free. */
#pragma once

#include "model/interval.h"

/* Whether a wait has more to say than its reason does: a name, or somebody at the other end. */
bool wait_is_worth_telling(const struct wait *wait);

/* "has waited 12s for mutex table, held by 'holder' (41)", or "waits for..." with no age. */
char *format_waiting(const struct interval *interval, const struct wait *wait);

typedef ARRAY(char *) chain_words;

/*
 * A line for each thread or process that `thread` waits for in turn: "which has waited 3s for...",
 * and at the end "which is at: read in fetch". The middle of a long chain is only counted.
 */
chain_words format_chain(const struct interval *interval, const struct thread *thread);
void chain_words_free(chain_words *words);
