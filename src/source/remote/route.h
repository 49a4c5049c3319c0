/* How to reach htt on a host: the command line that --ssh and --remote-htt describe. */
#pragma once

#include "base/error.h"
#include "source/remote/ssh_config.h"

struct route {
    name_list words;
    const char *remote_htt;
};

/* NULL stands for the default. `remote_htt` must outlive the route. Deinit it even on failure. */
bool route_init(struct route *route, const char *command, const char *remote_htt,
                struct error *error);
void route_deinit(struct route *route);

/* The config that its ssh will read, for the caller to free. */
char *route_ssh_config(const struct route *route);

/* The arguments for exec, with a NULL at the end, to a host that hosts_resolve() gave. */
name_list route_to(const struct route *route, const char *host);
