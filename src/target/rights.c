#include "target/rights.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "target/proc_text.h"

static char *read_own(const char *path)
{
    struct error ignored;
    char *text = file_read(AT_FDCWD, path, 1024 * 1024, NULL, &ignored);
    return text ? text : text_copy("");
}

static int read_setting(const char *path)
{
    AUTO_FREE char *text = read_own(path);
    int64_t value;
    return text_to_integer(text, -1, 100, &value) ? (int)value : 0;
}

void rights_read(const struct process *process, struct rights *rights)
{
    AUTO_FREE char *own = read_own("/proc/self/status");
    AUTO_FREE char *target = process_read_file(process, "status", NULL);
    const char *effective = find_field(own, "CapEff:");
    uint64_t capabilities = effective ? strtoull(effective, NULL, 16) : 0;
    *rights = (struct rights){
        .own_uid = geteuid(),
        .target_uid = (uid_t)parse_field(target ? target : "", "Uid:"),
        .can_trace = capabilities >> CAP_SYS_PTRACE & 1,
        .is_admin = capabilities >> CAP_SYS_ADMIN & 1,
        .filtered = parse_field(own, "Seccomp:") > 0,
        .yama_scope = read_setting("/proc/sys/kernel/yama/ptrace_scope"),
        .perf_paranoid = read_setting("/proc/sys/kernel/perf_event_paranoid"),
        .tracer = (pid_t)MAX(parse_field(target ? target : "", "TracerPid:"), 0),
    };
    /* The files of a process that is not dumpable belong to root. */
    AUTO_CLOSE int file = process_open_file(process, "status", O_PATH);
    struct stat owner;
    rights->dumpable = fstat(file, &owner) == 0 && owner.st_uid == rights->target_uid;
}

char *rights_explain_memory(const struct rights *rights)
{
    bool root = rights->own_uid == 0;
    bool own = rights->own_uid == rights->target_uid;
    if (rights->yama_scope >= 3)
        return text_copy(
            "kernel.yama.ptrace_scope is 3; only a reboot with a lower value lifts it");
    if (root && !rights->can_trace && !(own && rights->filtered && !rights->yama_scope))
        return text_copy("htt lacks CAP_SYS_PTRACE; grant it (docker: --cap-add SYS_PTRACE)");
    if (!root && !own)
        return text_format("the process belongs to uid %u; run htt with sudo", rights->target_uid);
    if (!root && !rights->dumpable)
        return text_copy("the process is not dumpable; run htt with sudo");
    if (!rights->can_trace && rights->yama_scope == 2)
        return text_copy("kernel.yama.ptrace_scope is 2; run htt with sudo");
    if (!rights->can_trace && rights->yama_scope == 1)
        return text_copy("kernel.yama.ptrace_scope is 1; use sudo, or start it as htt -- COMMAND");
    if (rights->filtered)
        return text_copy("a seccomp filter forbids it; run htt outside the container, or with "
                         "--cap-add SYS_PTRACE");
    return text_copy(root ? "a security module forbids it; see the audit log"
                          : "the process has rights that htt lacks; run htt with sudo");
}

char *rights_explain_ptrace(const struct rights *rights)
{
    if (rights->tracer)
        return text_format("process %d is tracing it; detach that", rights->tracer);
    return rights_explain_memory(rights);
}

char *rights_explain_perf(const struct rights *rights)
{
    /* Levels above 2 are a patch of Debian's and Ubuntu's, which CAP_PERFMON does not satisfy. */
    if (rights->perf_paranoid > 2 && !rights->is_admin)
        return text_format("kernel.perf_event_paranoid is %d; %s", rights->perf_paranoid,
                           rights->own_uid == 0
                               ? "grant htt CAP_SYS_ADMIN (docker: --cap-add SYS_ADMIN)"
                               : "set it to 2, or use sudo");
    if (rights->filtered)
        return text_copy("a seccomp filter forbids perf; allow it (docker: --cap-add PERFMON)");
    return text_copy(rights->own_uid == 0 ? "perf is refused; grant htt CAP_PERFMON"
                                          : "perf is refused; run htt with sudo");
}
