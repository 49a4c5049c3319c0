/* From the value of --host to the names of hosts. */
#pragma once

#include "base/error.h"
#include "source/remote/ssh_config.h"

#define HOSTS_MAX 1000
#define LOCAL_HOST "_local"

/*
 * `list` holds names, @FILEs of them, wildcards over the Host names in `ssh_config`, and !NAMEs or
 * !WILDCARDs to leave out. The result has each host once, in the order given. No name in it could
 * pass for an option or mean anything to a shell. Free it even if this fails.
 */
bool hosts_resolve(const char *list, const char *ssh_config, name_list *hosts, struct error *error);
