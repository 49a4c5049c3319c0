/*
 * Threads that compute, block and wait in fixed shares, and time each by their own clocks. Each
 * argument is a thread's period in microseconds. Each line of input is answered with a line of
 * running totals in nanoseconds: for each thread "CPU BLOCK WAIT", then the time.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define THREADS_MAX 8

struct duty {
    pthread_t thread;
    int64_t period;
    atomic_llong block, wait;
};

static pthread_mutex_t never_free = PTHREAD_MUTEX_INITIALIZER;

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec timespec_of(int64_t time)
{
    return (struct timespec){time / SECOND, time % SECOND};
}

/* The time that has passed less what the thread spent on a CPU or queued for one. */
static int64_t time_asleep(int schedstat)
{
    char text[80] = "";
    char *queue;
    if (pread(schedstat, text, sizeof text - 1, 0) <= 0 || strtoll(text, &queue, 10) < 0)
        exit(1);
    return read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID) -
           strtoll(queue, NULL, 10);
}

__attribute__((noinline)) static void compute(int64_t span)
{
    for (int64_t end = read_clock(CLOCK_MONOTONIC) + span; read_clock(CLOCK_MONOTONIC) < end;)
        continue;
}

__attribute__((noinline)) static void block(int64_t span)
{
    struct timespec end = timespec_of(read_clock(CLOCK_REALTIME) + span);
    pthread_mutex_timedlock(&never_free, &end);
}

__attribute__((noinline)) static void wait_out(int64_t period)
{
    struct timespec next = timespec_of((read_clock(CLOCK_MONOTONIC) / period + 1) * period);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
}

_Noreturn static void *cycle(void *argument)
{
    struct duty *duty = argument;
    char name[32];
    snprintf(name, sizeof name, "duty-%ld", (long)(duty->period / 1000));
    prctl(PR_SET_NAME, name);
    for (int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);;) {
        compute(duty->period * 2 / 10);
        int64_t before = time_asleep(schedstat);
        block(duty->period * 3 / 10);
        int64_t between = time_asleep(schedstat);
        duty->block += between - before;
        wait_out(duty->period);
        duty->wait += time_asleep(schedstat) - between;
    }
}

int main(int argc, char **argv)
{
    static struct duty duties[THREADS_MAX];
    struct duty *end = duties + (argc - 1 < THREADS_MAX ? argc - 1 : THREADS_MAX);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_mutex_lock(&never_free);
    for (struct duty *duty = duties; duty < end; duty++) {
        duty->period = strtol(*++argv, NULL, 10) * 1000;
        pthread_create(&duty->thread, NULL, cycle, duty);
    }
    puts("ready");
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        for (struct duty *duty = duties; duty < end; duty++) {
            clockid_t clock;
            pthread_getcpuclockid(duty->thread, &clock);
            printf("%ld %lld %lld ", (long)read_clock(clock), duty->block, duty->wait);
        }
        printf("%ld\n", (long)read_clock(CLOCK_MONOTONIC));
    }
    return 0;
}
