/*
 * A thread for each way to sleep, named for it, in in_NAME() under dispatch(), and one that spins.
 * Unlike the other targets it does not invite tracers, so Yama applies to it.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static pthread_barrier_t all_named;
static pthread_mutex_t taken = PTHREAD_MUTEX_INITIALIZER, own = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_t main_thread;
static sem_t empty;
static int word, silent[2], locked_file;

static void on_signal(int number)
{
    KEEP(pause() + number);
}

#define WAYS(WAY)                                                                                  \
    WAY(spin, ({                                                                                   \
            for (;;)                                                                               \
                KEEP(0);                                                                           \
            0;                                                                                     \
        }))                                                                                        \
    WAY(sleep, sleep(100000))                                                                      \
    WAY(pause, pause())                                                                            \
    WAY(poll, poll(&(struct pollfd){silent[0], POLLIN, 0}, 1, -1))                                 \
    WAY(select, select(0, NULL, NULL, NULL, NULL))                                                 \
    WAY(epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1))                      \
    WAY(read, read(silent[0], locals, 1))                                                          \
    WAY(mutex, pthread_mutex_lock(&taken))                                                         \
    WAY(condition, pthread_mutex_lock(&own) || pthread_cond_wait(&never, &own))                    \
    WAY(rwlock, pthread_rwlock_rdlock(&written))                                                   \
    WAY(semaphore, sem_wait(&empty))                                                               \
    WAY(join, pthread_join(main_thread, NULL))                                                     \
    WAY(flock, flock(locked_file, LOCK_EX))                                                        \
    WAY(syscall, syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL))                           \
    WAY(handler, raise(SIGUSR1))

/* `locals` is never written, so it holds what leave_stale_frames() left there. */
#define DEFINE(name, call)                                                                         \
    FRAME static void in_##name(void)                                                              \
    {                                                                                              \
        char locals[400];                                                                          \
        KEEP(locals);                                                                              \
        KEEP(call);                                                                                \
    }
WAYS(DEFINE)

FRAME static void in_pointer(void)
{
    KEEP(flock(locked_file, LOCK_EX));
}

static void (*volatile pointer)(void) = in_pointer;

FRAME static void leave_stale_frames(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 0)
        leave_stale_frames(depth - 1);
    KEEP(depth);
}

FRAME static void *dispatch(void *way)
{
    prctl(PR_SET_NAME, way);
    pthread_barrier_wait(&all_named);
    leave_stale_frames(50);
#define CALL(name, call)                                                                           \
    if (strcmp(way, #name) == 0)                                                                   \
        in_##name();
    WAYS(CALL)
    pointer();
    KEEP(way);
    return NULL;
}

int main(int argc, char **argv)
{
    main_thread = pthread_self();
    signal(SIGUSR1, on_signal);
    sem_init(&empty, 0, 0);
    pthread_mutex_lock(&taken);
    pthread_rwlock_wrlock(&written);
    FILE *file = tmpfile();
    if (!file || pipe(silent) != 0 || flock(fileno(file), LOCK_EX) != 0)
        return 1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    locked_file = open(path, O_RDONLY);

    pthread_barrier_init(&all_named, NULL, (unsigned)argc);
    pthread_t thread;
    for (int i = 1; i < argc; i++)
        pthread_create(&thread, NULL, dispatch, argv[i]);
    pthread_barrier_wait(&all_named);
    puts("ready");
    fflush(stdout);
    while (getchar() == EOF && getenv("SCENE_STAYS"))
        pause();
    return 0;
}
