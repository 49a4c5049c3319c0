/* Scenes of threads that wait on sockets. */
#include "scenes.h"

int bind_new(int family, int type, struct address *address)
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

int dial(const struct address *address, int type)
{
    int fd = must(socket(address->bytes.ss_family, type, 0));
    must(connect(fd, (const struct sockaddr *)&address->bytes, address->size));
    return fd;
}

/* A process that takes so many connections, says so, and never answers. */
struct address start_backend(const char *name, int family, int type, int connections)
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

APART void *fetch_reply(void *fd)
{
    sink = (int)read(AS_NUMBER(fd), &(char){0}, 1);
    rest();
}

APART void *send_much(void *fd)
{
    static char block[65536];
    for (;;)
        sink = (int)write(AS_NUMBER(fd), block, sizeof block);
    return NULL;
}

void *poll_one(void *fd)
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
// NOLINTNEXTLINE(misc-no-recursion): the depth is the point
APART void *within(int depth, void *(*role)(void *), void *with)
{
    void *result = depth ? within(depth - 1, role, with) : role(with);
    sink++;
    return result;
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

void sockets(void)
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
    start("poller", poll_one, AS_ARGUMENT(fds[2]));
    start("selector", select_within, AS_ARGUMENT(fds[3]));
    start("several", poll_two_within, AS_ARGUMENT(fds[4]));
    start("loop", poll_two, AS_ARGUMENT(fds[4]));
    start("unaccepted", fetch_reply, AS_ARGUMENT(fds[6]));
}

void datagrams(void)
{
    struct address backend = start_backend("backend", AF_INET, SOCK_DGRAM, 0);
    take_baton();
    start("reader", fetch_reply, AS_ARGUMENT(dial(&backend, SOCK_DGRAM)));
}

/* On a line of input, gives the descriptor that a thread is reading to another connection. */
void reused(void)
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
void workers(void)
{
    int count = strcmp(argument, "crowd") ? 6 : 1000;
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
