/* The names of hosts in an OpenSSH client's config. */
#pragma once

#include "base/array.h"

typedef ARRAY(char *) name_list;

void name_list_free(name_list *names);

/* ~/.ssh/config, for the caller to free. */
char *ssh_config_default_path(void);

/*
 * Adds the names on the Host lines of a file and those that it includes, in order, less the
 * patterns. Files that cannot be read add nothing: it is for ssh to complain of them.
 */
void ssh_config_list_hosts(const char *path, name_list *names);
