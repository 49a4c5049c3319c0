/* Scenes of threads that wait for other processes. */
#include "scenes.h"

/* Pipes and children */

static void *await_child(void *unused)
{
    wait(NULL);
    return unused;
}

static void *tick(void *unused)
{
    for (;;)
        usleep(50000);
    return unused;
}

void pipes(void)
{
    int in[2];
    int out[2];
    must(pipe(in) | pipe(out) | mkfifo("queue.fifo", 0600));
    if (spawn("far-end")) {
        must(open("queue.fifo", O_WRONLY));
        rest();
    }
    close(in[1]);
    close(out[0]);
    start("fifo", fetch_reply, AS_ARGUMENT(must(open("queue.fifo", O_RDONLY))));
    start("reader", fetch_reply, AS_ARGUMENT(in[0]));
    start("writer", send_much, AS_ARGUMENT(out[1]));
    start("parent", await_child, NULL);
}

/*
 * Waits for a child whose output it does not read. With a thread that ticks, somebody still might.
 */
void child_pipe(void)
{
    int output[2];
    must(pipe(output));
    if (spawn("tool")) {
        close(output[0]);
        send_much(AS_ARGUMENT(output[1]));
    }
    close(output[1]);
    if (!strcmp(argument, "ticking"))
        start("ticker", tick, NULL);
    say_ready();
    await_child(NULL);
}

static pthread_t main_thread;

static void *serve_until_closed(void *fd)
{
    pthread_join(main_thread, NULL);
    pass_baton();
    _exit((int)read(AS_NUMBER(fd), &(char){0}, 1));
}

/* At both ends of a connection, the main thread has ended. */
void headless(void)
{
    struct address address;
    int listener = bind_new(AF_INET, SOCK_STREAM, &address);
    if (spawn("backend")) {
        prctl(PR_SET_PDEATHSIG, 0); /* which the end of the parent's main thread would send */
        main_thread = pthread_self();
        start("server", serve_until_closed, AS_ARGUMENT(must(accept(listener, NULL, NULL))));
        pthread_exit(NULL);
    }
    close(listener);
    start("reader", fetch_reply, AS_ARGUMENT(dial(&address, SOCK_STREAM)));
    take_baton();
    say_ready();
    pthread_exit(NULL);
}

/* File locks */

static void lock_byte(const char *path, int command, int byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    must(fcntl(must(open(path, O_RDWR | O_CREAT, 0600)), command, &range));
}

static void *want_byte(void *byte)
{
    lock_byte("table.db", strcmp(argument, "ofd") ? F_SETLKW : F_OFD_SETLKW, AS_NUMBER(byte));
    rest();
}

void ranges(void)
{
    for (int byte = 1; byte <= 2; byte++) {
        if (spawn(byte == 1 ? "holder-1" : "holder-2")) {
            lock_byte("table.db", strcmp(argument, "ofd") ? F_SETLK : F_OFD_SETLK, byte);
            pass_baton();
            rest();
        }
        take_baton();
    }
    start("wants-1", want_byte, AS_ARGUMENT(1));
    start("wants-2", want_byte, AS_ARGUMENT(2));
}

static void *want_file(void *path)
{
    lock_byte(path, F_SETLKW, 0);
    rest();
}

/* The folders are two new file systems, so that their first files have one inode number. */
void devices(void)
{
    static char paths[2][8] = {"a/lock", "b/lock"};
    for (int i = 0; i < 2; i++) {
        if (spawn(i ? "holder-2" : "holder-1")) {
            lock_byte(paths[i], F_SETLK, 0);
            pass_baton();
            rest();
        }
        take_baton();
    }
    start("wants-1", want_file, paths[0]);
    start("wants-2", want_file, paths[1]);
}

static void *want_flock(void *unused)
{
    flock(must(open("job.lock", O_RDWR)), LOCK_EX);
    return unused;
}

/* The process that took the lock ends, and a child that has the descriptor keeps it. */
void inherited(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (spawn("taker")) {
        must(flock(must(open("job.lock", O_RDWR | O_CREAT, 0600)), LOCK_EX));
        if (must(fork()))
            _exit(0);
        prctl(PR_SET_NAME, "heir");
        pass_baton();
        await_line();
    }
    wait(NULL);
    take_baton();
    start("waiter", want_flock, NULL);
}

static void ignore(__attribute__((unused)) int signal)
{
}

/* It holds a file lock and waits for an answer, from a server that needs that lock to give one. */
void socket_and_lock(void)
{
    struct address address;
    int listener = bind_new(AF_INET, SOCK_STREAM, &address);
    if (spawn("server")) {
        must(accept(listener, NULL, NULL));
        if (!strcmp(argument, "alarm") && signal(SIGALRM, ignore) != SIG_ERR)
            alarm(3600);
        want_flock(NULL);
    }
    close(listener);
    must(flock(must(open("job.lock", O_RDWR | O_CREAT, 0600)), LOCK_EX));
    int fd = dial(&address, SOCK_STREAM);
    struct timeval hour = {.tv_sec = 3600};
    if (strstr(argument, "-timeout"))
        must(setsockopt(fd, SOL_SOCKET, strstr(argument, "send") ? SO_SNDTIMEO : SO_RCVTIMEO, &hour,
                        sizeof hour));
    say_ready();
    if (!strcmp(argument, "timed"))
        poll_one(AS_ARGUMENT(fd));
    fetch_reply(AS_ARGUMENT(fd));
}
