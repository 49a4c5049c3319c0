/*
 * Threads that wait for something outside themselves: `waits SCENE [ARGUMENT]`. It says "ready"
 * once they are started. Its children end with it.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define AS_ARGUMENT(number) ((void *)(intptr_t)(number))
#define AS_NUMBER(argument) ((int)(intptr_t)(argument))

static const char *argument;
static volatile int sink;

static int must(long result)
{
    if (result < 0) {
        perror("waits");
        exit(1);
    }
    return (int)result;
}

static _Noreturn void rest(void)
{
    for (;;)
        pause();
}

static void say_ready(void)
{
    must(write(STDOUT_FILENO, "ready\n", 6));
}

static void await_line(void)
{
    for (char byte = 0; byte != '\n';)
        if (read(STDIN_FILENO, &byte, 1) != 1)
            exit(0);
}

static pthread_t start(const char *name, void *(*role)(void *), void *with)
{
    pthread_t thread;
    pthread_create(&thread, NULL, role, with);
    pthread_setname_np(thread, name);
    return thread;
}

/* True in the child. */
static int spawn(const char *name)
{
    if (must(fork()))
        return 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, name);
    return 1;
}

/* Lets a parent wait until its child has got so far. */
static int baton[2];

static void pass_baton(void)
{
    must(write(baton[1], "", 1));
}

static void take_baton(void)
{
    must(read(baton[0], &(char){0}, 1));
}

/* Sockets */

struct address {
    struct sockaddr_storage bytes;
    socklen_t size;
};

static int bind_new(int family, int type, struct address *address)
{
    int fd = must(socket(family, type, 0));
    *address =
        (struct address){.bytes.ss_family = (sa_family_t)family, .size = sizeof address->bytes};
    if (family == AF_INET)
        ((struct sockaddr_in *)&address->bytes)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (family == AF_INET6)
        ((struct sockaddr_in6 *)&address->bytes)->sin6_addr = in6addr_loopback;
    if (family == AF_UNIX) {
        struct sockaddr_un *local = (struct sockaddr_un *)&address->bytes;
        snprintf(local->sun_path, sizeof local->sun_path, "backend.sock");
        address->size = sizeof *local;
    }
    must(bind(fd, (struct sockaddr *)&address->bytes, address->size));
    must(getsockname(fd, (struct sockaddr *)&address->bytes, &address->size));
    if (type == SOCK_STREAM)
        must(listen(fd, 4096));
    return fd;
}

static int dial(const struct address *address, int type)
{
    int fd = must(socket(address->bytes.ss_family, type, 0));
    must(connect(fd, (const struct sockaddr *)&address->bytes, address->size));
    return fd;
}

/* A process that takes so many connections, says so, and never answers. */
static struct address start_backend(const char *name, int family, int type, int connections)
{
    struct address address;
    int listener = bind_new(family, type, &address);
    if (spawn(name)) {
        for (int i = 0; i < connections; i++)
            must(accept(listener, NULL, NULL));
        pass_baton();
        rest();
    }
    close(listener);
    return address;
}

APART static void *fetch_reply(void *fd)
{
    sink = (int)read(AS_NUMBER(fd), &(char){0}, 1);
    rest();
}

APART static void *send_much(void *fd)
{
    static char block[65536];
    for (;;)
        sink = (int)write(AS_NUMBER(fd), block, sizeof block);
    return NULL;
}

static void *poll_one(void *fd)
{
    poll(&(struct pollfd){AS_NUMBER(fd), POLLIN, 0}, 1, 3600 * 1000);
    rest();
}

static void *select_one(void *fd)
{
    fd_set set;
    FD_ZERO(&set);
    FD_SET(AS_NUMBER(fd), &set);
    select(AS_NUMBER(fd) + 1, &set, NULL, NULL, NULL);
    rest();
}

/* Deep enough in its own code not to be taken for a worker that waits for work. */
APART static void *within(int depth, void *(*role)(void *), void *with)
{
    void *result = depth ? within(depth - 1, role, with) : role(with);
    sink++;
    return result;
}

static void *poll_within(void *fd)
{
    return within(4, poll_one, fd);
}

static void *select_within(void *fd)
{
    return within(4, select_one, fd);
}

static void *poll_two(void *fd)
{
    struct pollfd two[] = {{AS_NUMBER(fd), POLLIN, 0}, {AS_NUMBER(fd) + 1, POLLIN, 0}};
    poll(two, 2, -1);
    rest();
}

static void *poll_two_within(void *fd)
{
    return within(4, poll_two, fd);
}

static void sockets(void)
{
    int family = !strcmp(argument, "unix")   ? AF_UNIX
                 : !strcmp(argument, "ipv6") ? AF_INET6
                                             : AF_INET;
    struct address backend = start_backend("backend", family, SOCK_STREAM, 6);
    int fds[7];
    for (int i = 0; i < 7; i++)
        fds[i] = dial(&backend, SOCK_STREAM);
    take_baton();
    start("reader", fetch_reply, AS_ARGUMENT(fds[0]));
    start("writer", send_much, AS_ARGUMENT(fds[1]));
    start("poller", poll_within, AS_ARGUMENT(fds[2]));
    start("selector", select_within, AS_ARGUMENT(fds[3]));
    start("several", poll_two_within, AS_ARGUMENT(fds[4]));
    start("unaccepted", fetch_reply, AS_ARGUMENT(fds[6]));
}

static void datagrams(void)
{
    struct address backend = start_backend("backend", AF_INET, SOCK_DGRAM, 0);
    take_baton();
    start("reader", fetch_reply, AS_ARGUMENT(dial(&backend, SOCK_DGRAM)));
}

/* On a line of input, gives the descriptor that a thread is reading to another connection. */
static void reused(void)
{
    struct address first = start_backend("first", AF_INET, SOCK_STREAM, 1);
    struct address second = start_backend("second", AF_INET, SOCK_STREAM, 1);
    int fd = dial(&first, SOCK_STREAM);
    int other = dial(&second, SOCK_STREAM);
    take_baton();
    take_baton();
    start("reader", fetch_reply, AS_ARGUMENT(fd));
    say_ready();
    await_line();
    must(dup2(strcmp(argument, "pipe") ? other : baton[0], fd));
}

/* Workers that all wait for one backend or, as a healthy twin, each for a client of its own. */
static void workers(void)
{
    int count = 6;
    int serving = !strcmp(argument, "clients");
    struct address address = {0};
    int listener = serving ? bind_new(AF_INET, SOCK_STREAM, &address) : -1;
    if (!serving)
        address = start_backend("backend", AF_INET, SOCK_STREAM, count);
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "worker-%d", i);
        int fd = dial(&address, SOCK_STREAM);
        start(name, fetch_reply, AS_ARGUMENT(serving ? must(accept(listener, NULL, NULL)) : fd));
    }
    if (!serving)
        take_baton();
}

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

static void pipes(void)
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

/* Waits for a child whose output it does not read. With a thread that ticks, somebody still might.
 */
static void child_pipe(void)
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

static void ranges(void)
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
static void devices(void)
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
static void inherited(void)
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

/* It holds a file lock and waits for an answer, from a server that needs that lock to give one. */
static void socket_and_lock(void)
{
    struct address address;
    int listener = bind_new(AF_INET, SOCK_STREAM, &address);
    if (spawn("server")) {
        must(accept(listener, NULL, NULL));
        want_flock(NULL);
    }
    close(listener);
    must(flock(must(open("job.lock", O_RDWR | O_CREAT, 0600)), LOCK_EX));
    int fd = dial(&address, SOCK_STREAM);
    say_ready();
    if (!strcmp(argument, "timed"))
        poll_one(AS_ARGUMENT(fd));
    fetch_reply(AS_ARGUMENT(fd));
}

/* Mutexes, conditions and joins */

static pthread_mutex_t mutexes[64];
static pthread_cond_t signalled = PTHREAD_COND_INITIALIZER;

static void *take_mutex(void *index)
{
    pthread_mutex_lock(&mutexes[AS_NUMBER(index)]);
    return NULL;
}

static void dead_holder(void)
{
    pthread_join(start("careless", take_mutex, AS_ARGUMENT(0)), NULL);
    start("waiter", take_mutex, AS_ARGUMENT(0));
}

static void *hold_and_rest(void *index)
{
    take_mutex(index);
    pass_baton();
    rest();
}

static void forked(void)
{
    start("logger", hold_and_rest, AS_ARGUMENT(0));
    take_baton();
    if (spawn("child"))
        take_mutex(AS_ARGUMENT(0));
}

static void join_and_mutex(void)
{
    take_mutex(AS_ARGUMENT(0));
    pthread_t worker = start("worker", take_mutex, AS_ARGUMENT(0));
    say_ready();
    pthread_join(worker, NULL);
}

static void *take_each(void *unused)
{
    for (int i = 0; i < 64; i++)
        take_mutex(AS_ARGUMENT(i));
    return unused;
}

/* Each line of input lets the hopper on to the next mutex. */
static void hop(void)
{
    take_each(NULL);
    start("hopper", take_each, NULL);
    say_ready();
    for (int i = 0; i < 64; i++) {
        await_line();
        pthread_mutex_unlock(&mutexes[i]);
    }
}

static void *back_off(void *own)
{
    for (;; usleep(100)) {
        take_mutex(own);
        usleep(1000);
        struct timespec limit;
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_sec++;
        if (pthread_mutex_timedlock(&mutexes[!own], &limit) == 0)
            pthread_mutex_unlock(&mutexes[!own]);
        pthread_mutex_unlock(&mutexes[AS_NUMBER(own)]);
    }
    return NULL;
}

static void backoff(void)
{
    start("left", back_off, AS_ARGUMENT(0));
    start("right", back_off, AS_ARGUMENT(1));
}

static void *await_signal(void *unused)
{
    take_mutex(AS_ARGUMENT(0));
    while (!sink)
        pthread_cond_wait(&signalled, &mutexes[0]);
    return unused;
}

/* The main thread joins one lone job or, as a healthy twin, the first worker of a pool. */
static void joined(void)
{
    pthread_t first = start("job", await_signal, NULL);
    if (!strcmp(argument, "pool"))
        start("job-2", await_signal, NULL);
    say_ready();
    pthread_join(first, NULL);
}

/* A condition's waiter that has been signalled, and must now get its mutex back. */
static void retake(void)
{
    start("waiter", await_signal, NULL);
    say_ready();
    await_line();
    take_mutex(AS_ARGUMENT(0));
    pthread_cond_signal(&signalled);
}

static void *print(void *unused)
{
    fputc('\n', stderr);
    return unused;
}

static void stdio_lock(void)
{
    flockfile(stderr);
    start("printer", print, NULL);
}

APART static void queue_step(void)
{
    await_signal(NULL);
    sink++;
}

APART static void *queue_push(void *unused)
{
    queue_step();
    sink++;
    return unused;
}

APART static void *queue_take(void *unused)
{
    queue_step();
    sink--;
    return unused;
}

static void *use_queue(void *unused)
{
    return within(4, strcmp(argument, "empty") ? queue_push : queue_take, unused);
}

/* Producers on a full queue with their consumer stuck or, as a healthy twin, the other way round.
 */
static void queue(void)
{
    struct address backend = start_backend("backend", AF_INET, SOCK_STREAM, 1);
    start("uploader", fetch_reply, AS_ARGUMENT(dial(&backend, SOCK_STREAM)));
    take_baton();
    for (int i = 0; i < 4; i++)
        start("client", use_queue, NULL);
}

static void *idle(void *unused)
{
    (void)unused;
    rest();
}

static void *live_briefly(void *unused)
{
    sleep(2);
    return unused;
}

/* Threads that pile up or, as a healthy twin, are as many and as young but end in their turn. */
static void growth(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 * 1024);
    pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
    for (int i = 0; i < 5000; i++, usleep(10000)) {
        pthread_t thread;
        pthread_create(&thread, &small, strcmp(argument, "churn") ? idle : live_briefly, NULL);
        pthread_setname_np(thread, "session");
        if (i == 250)
            say_ready();
    }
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
    {"ranges", ranges},
    {"devices", devices},
    {"inherited", inherited},
    {"socket-and-lock", socket_and_lock},
    {"forked", forked},
    {"dead-holder", dead_holder},
    {"hop", hop},
    {"join-and-mutex", join_and_mutex},
    {"backoff", backoff},
    {"joined", joined},
    {"retake", retake},
    {"stdio", stdio_lock},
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
