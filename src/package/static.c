/* Linked into the static program only, which must need nothing from the machine that it runs on. */
#include <dlfcn.h>
#include <errno.h>
#include <nss.h>
#include <stddef.h>

/* libproc2's archive wants these of libsystemd, which has no archive, for fields that htt skips. */
#define ABSENT(function)                                                                           \
    int function(void);                                                                            \
    int function(void)                                                                             \
    {                                                                                              \
        return -ENOSYS;                                                                            \
    }

ABSENT(sd_pid_get_machine_name)
ABSENT(sd_pid_get_owner_uid)
ABSENT(sd_pid_get_session)
ABSENT(sd_pid_get_slice)
ABSENT(sd_pid_get_unit)
ABSENT(sd_pid_get_user_unit)
ABSENT(sd_session_get_seat)

/*
 * The machine's shared libraries are built for its glibc, and can crash in this one. libproc2 would
 * load libnuma, and glibc a plug-in for each source of user names but /etc/passwd.
 */
void *dlopen(__attribute__((unused)) const char *file, __attribute__((unused)) int mode)
{
    return NULL;
}

__attribute__((constructor)) static void take_user_names_from_files(void)
{
    __nss_configure_lookup("passwd", "files");
}
