/* Scenes of threads that wait for mutexes, conditions and each other. */
#include "scenes.h"

static pthread_mutex_t mutexes[64];
static pthread_cond_t signalled = PTHREAD_COND_INITIALIZER;

static void *take_mutex(void *index)
{
    pthread_mutex_lock(&mutexes[AS_NUMBER(index)]);
    return NULL;
}

void dead_holder(void)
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

void forked(void)
{
    start("logger", hold_and_rest, AS_ARGUMENT(0));
    take_baton();
    if (spawn("child"))
        take_mutex(AS_ARGUMENT(0));
}

/* The holder waits as a pool's idle worker does. */
static void *hold_and_await(void *unused)
{
    take_mutex(AS_ARGUMENT(1));
    take_mutex(AS_ARGUMENT(0));
    pass_baton();
    for (;;)
        pthread_cond_wait(&signalled, &mutexes[0]);
    return unused;
}

void resting_holder(void)
{
    start("holder", hold_and_await, NULL);
    take_baton();
    if (strcmp(argument, "unwanted") != 0)
        start("waiter", take_mutex, AS_ARGUMENT(1));
}

void shared_mutex(void)
{
    pthread_mutex_t *mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(mutex, &shared);
    if (spawn("holder")) {
        pthread_mutex_lock(mutex);
        pass_baton();
        rest();
    }
    take_baton();
    say_ready();
    pthread_mutex_lock(mutex);
}

void join_and_mutex(void)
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
void hop(void)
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

void backoff(void)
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
void joined(void)
{
    pthread_t first = start("job", await_signal, NULL);
    if (!strcmp(argument, "pool"))
        start("job-2", await_signal, NULL);
    say_ready();
    pthread_join(first, NULL);
}

/* A condition's waiter that has been signalled, and must now get its mutex back. */
void retake(void)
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

void stdio_lock(void)
{
    flockfile(stderr);
    start("printer", print, NULL);
}

/* std::async runs its task within pthread_once too, and that may well be an event loop. */
static void initialise_for_ever(void)
{
    pass_baton();
    epoll_wait(must(epoll_create1(0)), &(struct epoll_event){0}, 1, -1);
}

static void *initialise(void *unused)
{
    static pthread_once_t done = PTHREAD_ONCE_INIT;
    pthread_once(&done, initialise_for_ever);
    return unused;
}

void once(void)
{
    start("first", initialise, NULL);
    take_baton();
    start("second", initialise, NULL);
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

/*
 * Producers on a full queue with their consumer stuck or, as a healthy twin, the other way round.
 */
void queue(void)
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
void growth(void)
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
