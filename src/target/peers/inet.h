/* TCP and UDP sockets, from /proc/PID/net: any user may read that, in any network namespace. */
#pragma once

#include <netinet/in.h>

#include "base/map.h"
#include "target/peers/search.h"

struct inet_end {
    struct in6_addr address; /* IPv4 is mapped into it, so that both families can meet */
    uint32_t port;
};

struct inet_socket {
    struct inet_end local, remote;
    uint64_t inode; /* 0 until it is accepted, and after it is closed */
    uint32_t state, user;
};

/* A zeroed one is yet to be read. */
struct inet_table {
    bool loaded;
    pid_t pid; /* through which it was */
    ARRAY(struct inet_socket) sockets;
    struct map by_inode, by_ends;
};

bool parse_inet_socket(const char *line, struct inet_socket *socket);

/* Gives the address and the far socket. `protocol` is "tcp" or "udp". */
void inet_answer(struct inet_table *table, const char *protocol, struct peer_query *query);

/*
 * A thread that sleeps on a socket keeps it alive when another closes the descriptor, whose number
 * may then lead to a new socket. The only trace is a connection that no descriptor of any process
 * leads to. Takes back the answers that such a one may belong to. `open_sockets` is by inode.
 */
void inet_doubt_reused(const struct inet_table *tcp, const struct map *open_sockets,
                       peer_query_list *queries);

void inet_table_clear(struct inet_table *table);
