#include "base/suspend.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/alloc.h"

/* Each side announces itself and then looks at the other, so that no handler needs a lock. */
static atomic_int holds;
static atomic_int suspensions;

static void stop_by_default_action(int signal_number)
{
    struct sigaction previous_action;
    sigset_t only;
    sigset_t previous_mask;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, &previous_action);
    pthread_sigmask(SIG_UNBLOCK, &only, &previous_mask);
    raise(signal_number);
    pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);
    sigaction(signal_number, &previous_action, NULL);
}

void suspend_self(int signal_number)
{
    int saved = errno;
    suspensions++;
    while (holds > 0)
        poll(NULL, 0, 1);
    stop_by_default_action(signal_number);
    suspensions--;
    errno = saved;
}

bool suspend_begin_hold(void)
{
    holds++;
    if (suspensions == 0)
        return true;
    holds--;
    return false;
}

void suspend_end_hold(void)
{
    holds--;
}

void suspend_take_signals(void)
{
    static const int signals[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            action = (struct sigaction){.sa_handler = suspend_self, .sa_flags = SA_RESTART};
            sigaction(signals[i], &action, NULL);
        }
    }
}
