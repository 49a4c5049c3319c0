/*
 * Threads that wait for something outside themselves: `waits SCENE [ARGUMENT]`. It says "ready"
 * once they are started. Its children end with it.
 */
#include "scenes.h"

const char *argument;
volatile int sink;

int must(long result)
{
    if (result < 0) {
        perror("waits");
        exit(1);
    }
    return (int)result;
}

_Noreturn void rest(void)
{
    for (;;)
        pause();
}

void say_ready(void)
{
    must(write(STDOUT_FILENO, "ready\n", 6));
}

void await_line(void)
{
    for (char byte = 0; byte != '\n';)
        if (read(STDIN_FILENO, &byte, 1) != 1)
            exit(0);
}

pthread_t start(const char *name, void *(*role)(void *), void *with)
{
    pthread_t thread;
    pthread_create(&thread, NULL, role, with);
    pthread_setname_np(thread, name);
    return thread;
}

/* True in the child. */
int spawn(const char *name)
{
    if (must(fork()))
        return 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, name);
    return 1;
}

int baton[2];

void pass_baton(void)
{
    must(write(baton[1], "", 1));
}

void take_baton(void)
{
    must(read(baton[0], &(char){0}, 1));
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"sockets", sockets},
    {"datagrams", datagrams},
    {"reused", reused},
    {"workers", workers},
    {"pipes", pipes},
    {"child-pipe", child_pipe},
    {"headless", headless},
    {"ranges", ranges},
    {"devices", devices},
    {"inherited", inherited},
    {"socket-and-lock", socket_and_lock},
    {"forked", forked},
    {"dead-holder", dead_holder},
    {"resting-holder", resting_holder},
    {"shared-mutex", shared_mutex},
    {"hop", hop},
    {"join-and-mutex", join_and_mutex},
    {"backoff", backoff},
    {"joined", joined},
    {"retake", retake},
    {"stdio", stdio_lock},
    {"once", once},
    {"queue", queue},
    {"growth", growth},
};

int main(int count, char **arguments)
{
    argument = count > 2 ? arguments[2] : "";
    must(pipe(baton));
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            say_ready();
            rest();
        }
    }
    return 2;
}
