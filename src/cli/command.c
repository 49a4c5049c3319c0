#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/messages.h"

/*
 * The end is learnt from the signal: waiting for the child would steal the sampler's ptrace stops.
 */
static volatile sig_atomic_t child, end_code, end_status;

static void note_end(__attribute__((unused)) int number, siginfo_t *info,
                     __attribute__((unused)) void *context)
{
    int code = info->si_code;
    if (info->si_pid == child && (code == CLD_EXITED || code == CLD_KILLED || code == CLD_DUMPED)) {
        end_status = info->si_status;
        end_code = code;
    }
}

static int create_log(struct command *command, struct error *error)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    command->log = text_format("%s/htt-%.32s-XXXXXX.log", folder, text_base_name(command->name));
    int fd = mkostemps(command->log, (int)strlen(".log"), O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        error_from_errno(error, "cannot create a log file in %s", folder);
        error_suggest(error, "set TMPDIR to a directory that you can write to");
    }
    return fd;
}

/* Returns 0 or an error number. */
static int spawn(struct command *command, char *const *argv, int log, const sigset_t *mask)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int failure = posix_spawnp(&command->pid, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

bool command_start(struct command *command, char *const *argv, struct error *error)
{
    *command = (struct command){.name = argv[0]};
    AUTO_CLOSE int log = create_log(command, error);
    if (log < 0)
        return false;

    sigset_t held;
    sigset_t usual;
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &held, &usual); /* until the handler can know the pid */
    struct sigaction action = {.sa_sigaction = note_end,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDWAIT};
    sigaction(SIGCHLD, &action, NULL);
    int failure = spawn(command, argv, log, &usual);
    child = command->pid = failure ? 0 : command->pid;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!failure)
        return true;

    unlink(command->log);
    errno = failure;
    error_from_errno(error, "cannot start %s", argv[0]);
    return error_suggest(error, "check its name, its rights and PATH");
}

static bool is_running(pid_t pid)
{
    siginfo_t info;
    return !end_code && waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static char *describe_end(void)
{
    if (end_code == CLD_EXITED)
        return text_format("exited with status %d", (int)end_status);
    return end_code ? text_format("was ended by signal %d", (int)end_status)
                    : text_copy("has ended");
}

void command_leave(struct command *command)
{
    if (command->pid) {
        bool running = is_running(command->pid);
        AUTO_FREE char *fate = running ? text_copy("is still running") : describe_end();
        struct stat log;
        if (!running && lstat(command->log, &log) == 0 && log.st_size == 0) {
            unlink(command->log);
            message("%s (%d) %s", command->name, command->pid, fate);
        } else {
            message("%s (%d) %s; its output is in %s", command->name, command->pid, fate,
                    command->log);
        }
    }
    free(command->log);
    *command = (struct command){0};
}
