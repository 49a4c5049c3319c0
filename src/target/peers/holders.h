/* Finding the processes that hold the far ends, by going through every process's descriptors. */
#pragma once

#include "base/map.h"
#include "target/peers/search.h"

/*
 * Adds the holders of far sockets, of pipes and of file locks to the answers, and the children that
 * are waited for. `open_sockets`, unless NULL, gets the inode of every socket that it meets. True
 * if it went through the whole machine, as root.
 */
bool peers_find_holders(peer_query_list *queries, struct map *open_sockets,
                        const atomic_bool *cancelled);
