/*
 * Threads with known call chains, for the tests to build in many ways. Each is named for where its
 * chain ends, and gets there through outer() and middle().
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

struct chain {
    const char *name;
    void (*inner)(void);
};

static pthread_barrier_t all_named;
static pthread_mutex_t taken = PTHREAD_MUTEX_INITIALIZER;
static volatile size_t variable_size = 200;

FRAME static void inner_sleep(void)
{
    for (;;)
        sleep(1000); /* line: sleep */
}

FRAME static void inner_spin(void)
{
    for (;;)
        KEEP(0);
}

FRAME static void inner_clock(void)
{
    for (struct timespec now;;)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME static void inner_mutex(void)
{
    KEEP(pthread_mutex_lock(&taken));
}

FRAME static void inner_condition(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    for (pthread_mutex_lock(&mutex);;)
        pthread_cond_wait(&never, &mutex);
}

__attribute__((always_inline)) static inline void inlined_sleep(void)
{
    KEEP(sleep(1000));
}

FRAME static void inner_inline(void)
{
    for (;;)
        inlined_sleep();
}

FRAME static void on_signal(int number)
{
    KEEP(number);
    for (;;)
        pause();
}

FRAME static void inner_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    KEEP(raise(SIGUSR1));
}

FRAME static void on_brief_signal(int number)
{
    KEEP(number);
}

FRAME static void inner_signals(void)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_brief_signal}, NULL);
    for (;;)
        KEEP(raise(SIGUSR2));
}

FRAME static void leave_stale_frames(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 0)
        leave_stale_frames(depth - 1);
    KEEP(depth);
}

FRAME static void with_alloca(void)
{
    KEEP(alloca(variable_size));
    for (;;)
        pause(); /* which, unlike sleep(), saves no frame pointer that would give the answer */
}

FRAME static void inner_alloca(void)
{
    leave_stale_frames(50);
    with_alloca();
    KEEP(0);
}

FRAME static void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 1)
        recurse(depth - 1);
    else
        sleep(1000);
    KEEP(depth);
}

FRAME static void inner_deep(void)
{
    recurse(3000);
    KEEP(0);
}

FRAME static void inner_abyss(void)
{
    recurse(6000);
    KEEP(0);
}

FRAME static void middle(const struct chain *chain)
{
    char locals[100];
    memset(locals, 0, sizeof locals);
    chain->inner(); /* line: middle */
    KEEP(locals);
}

FRAME static void *outer(void *argument)
{
    const struct chain *chain = argument;
    prctl(PR_SET_NAME, chain->name);
    pthread_barrier_wait(&all_named);
    middle(chain);
    KEEP(chain);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct chain chains[] = {
        {"sleep", inner_sleep},   {"spin", inner_spin},           {"clock", inner_clock},
        {"mutex", inner_mutex},   {"condition", inner_condition}, {"inline", inner_inline},
        {"signal", inner_signal}, {"alloca", inner_alloca},       {"deep", inner_deep},
        {"abyss", inner_abyss},   {"signals", inner_signals},
    };
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_mutex_lock(&taken);
    pthread_barrier_init(&all_named, NULL, (unsigned)argc);
    pthread_t thread;
    for (int i = 1; i < argc; i++)
        for (size_t c = 0; c < sizeof chains / sizeof *chains; c++)
            if (strcmp(argv[i], chains[c].name) == 0)
                pthread_create(&thread, NULL, outer, &chains[c]);
    pthread_barrier_wait(&all_named);
    puts("ready");
    fflush(stdout);
    return getchar() == EOF;
}
