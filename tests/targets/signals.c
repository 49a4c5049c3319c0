/*
 * A thread that computes while another keeps sending it real-time signals, which queue and so can
 * be counted. A line of input ends the sending; the answer is "SENT RECEIVED".
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static atomic_long sent;
static atomic_long received;
static atomic_long laps;
static atomic_int sending = 1;

static void count(__attribute__((unused)) int number)
{
    received++;
}

_Noreturn static void *compute(__attribute__((unused)) void *unused)
{
    prctl(PR_SET_NAME, "receiver");
    for (;;)
        laps++;
}

static void *send_signals(void *receiver)
{
    for (; sending; usleep(20))
        if (sent - received < 100)
            sent += pthread_kill(*(pthread_t *)receiver, SIGRTMIN) == 0;
    return NULL;
}

int main(void)
{
    pthread_t receiver;
    pthread_t sender;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count}, NULL);
    pthread_create(&receiver, NULL, compute, NULL);
    pthread_create(&sender, NULL, send_signals, &receiver);
    while (!laps)
        usleep(1000);
    puts("ready");

    getchar();
    sending = 0;
    pthread_join(sender, NULL);
    /* Once it is back in its own loop, it has taken every signal that was queued. */
    for (int passes = 0; passes < 3; passes++)
        for (long seen = laps; laps == seen;)
            usleep(10000);
    printf("%ld %ld\n", (long)sent, (long)received);
    return 0;
}
