/* One waiter for each of POSIX's locks and waits, to be built against any C library. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t plain, checked, guard;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER,
                        read_held = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t empty;

static void *wait_on(void *object)
{
    if (object == &plain || object == &checked)
        pthread_mutex_lock(object);
    if (object == &written)
        pthread_rwlock_rdlock(object);
    if (object == &read_held)
        pthread_rwlock_wrlock(object);
    if (object == &empty)
        sem_wait(object);
    pthread_mutex_lock(&guard);
    pthread_cond_wait(&never, &guard);
    return NULL;
}

static void start(const char *name, void *object)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_on, object);
    pthread_setname_np(thread, name);
}

int main(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&checked, &attributes);
    sem_init(&empty, 0, 0);
    pthread_mutex_lock(&plain);
    pthread_mutex_lock(&checked);
    pthread_rwlock_wrlock(&written);
    pthread_rwlock_rdlock(&read_held);
    start("mutex", &plain);
    start("checked", &checked);
    start("reader", &written);
    start("writer", &read_held);
    start("semaphore", &empty);
    start("condition", &never);
    puts("ready");
    fflush(stdout);
    pause();
}
