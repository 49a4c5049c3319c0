/* What the scenes of the `waits` program share. */
#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define AS_ARGUMENT(number) ((void *)(intptr_t)(number))
#define AS_NUMBER(argument) ((int)(intptr_t)(argument))

struct address {
    struct sockaddr_storage bytes;
    socklen_t size;
};

extern const char *argument;
extern volatile int sink;
extern int baton[2]; /* lets a parent wait until its child has got so far */

int bind_new(int family, int type, struct address *address);
int dial(const struct address *address, int type);
struct address start_backend(const char *name, int family, int type, int connections);
void *fetch_reply(void *fd);
void *send_much(void *fd);
void *poll_one(void *fd);
void *within(int depth, void *(*role)(void *), void *with);
int must(long result);
_Noreturn void rest(void);
void say_ready(void);
void await_line(void);
pthread_t start(const char *name, void *(*role)(void *), void *with);
int spawn(const char *name);
void pass_baton(void);
void take_baton(void);

void sockets(void);
void datagrams(void);
void reused(void);
void workers(void);
void pipes(void);
void child_pipe(void);
void headless(void);
void ranges(void);
void devices(void);
void inherited(void);
void socket_and_lock(void);
void forked(void);
void dead_holder(void);
void resting_holder(void);
void shared_mutex(void);
void hop(void);
void join_and_mutex(void);
void backoff(void);
void joined(void);
void retake(void);
void stdio_lock(void);
void once(void);
void queue(void);
void growth(void);
