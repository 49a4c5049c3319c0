/*
 * What is known of the other ends of sockets, pipes and file locks. A search answers all that is
 * open, in the background, and searches together take no more than a small share of one CPU.
 */
#pragma once

#include "model/wait.h"
#include "target/peers/search.h"

struct peer_cache;

struct peer_cache *peer_cache_create(void);
void peer_cache_destroy(struct peer_cache *cache);

/*
 * Gives `wait` the kind, name and peer of an object on which the process `pid` has been waiting
 * since `began_at`. What is not known yet is left out, and noted for the next search. Returns
 * whether the object is known to be a socket with one peer.
 */
bool peer_cache_describe(struct peer_cache *cache, pid_t pid, const struct call_object *object,
                         int64_t began_at, struct wait *wait);

/* Starts a search if one is due, and waits for it until `deadline`. True if there is news. */
bool peer_cache_search(struct peer_cache *cache, int64_t deadline);

/* A process that was at the other end has turned out to be gone. */
void peer_cache_forget_process(struct peer_cache *cache, pid_t pid);

/* Asks for recent answers from now on. Returns whether this interval's were so already. */
bool peer_cache_insist(struct peer_cache *cache);

/*
 * Call with an interval's end, before asking about its waits. Answers age only by this clock, so a
 * slow report needs no second search. Drops what nobody has asked about for a while.
 */
void peer_cache_advance(struct peer_cache *cache, int64_t now);
