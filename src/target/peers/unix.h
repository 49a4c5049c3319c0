/* Unix sockets, by sock_diag(7): /proc/net/unix does not say which is connected to which. */
#pragma once

#include "base/map.h"
#include "target/peers/search.h"

/* A zeroed one is yet to be read. */
struct unix_table {
    bool loaded;
    struct map by_inode;
    struct map listeners; /* by the inodes of the clients that they have yet to accept */
};

/*
 * Gives the path and the far socket. To ask in another network namespace takes the right to enter
 * it, which moves the calling thread there for a moment.
 */
void unix_answer(struct unix_table *table, struct peer_query *query);

void unix_table_clear(struct unix_table *table);
