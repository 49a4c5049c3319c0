// One waiter for each of other libraries' locks, and for waits that only look like locks.
#include <absl/synchronization/mutex.h>
#include <glib.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>

namespace
{
std::latch both_loaded(2);
std::atomic<int> stage{2};
absl::Mutex abseil_mutex, abseil_guard;
absl::CondVar abseil_condition;
GMutex glib_mutex, glib_guard;
GCond glib_condition;

template <typename Role> std::thread start(const char *name, Role role)
{
    return std::thread([=] {
        pthread_setname_np(pthread_self(), name);
        role();
    });
}
} // namespace

int main()
{
    // First, so that its id is 2 where this is process 1.
    std::thread latch = start("latch", [] { both_loaded.wait(); });
    start("atomic", [] { stage.wait(2); }).detach();

    abseil_mutex.Lock();
    for (const char *name : {"abseil-1", "abseil-2", "abseil-3"})
        start(name, [] { abseil_mutex.Lock(); }).detach();
    start("abseil-cond", [] {
        abseil_guard.Lock();
        abseil_condition.Wait(&abseil_guard);
    }).detach();

    g_mutex_lock(&glib_mutex);
    start("glib-mutex", [] { g_mutex_lock(&glib_mutex); }).detach();
    g_cond_signal(&glib_condition); // its word counts the signals, so it waits on 2
    g_cond_signal(&glib_condition);
    start("glib-cond", [] {
        g_mutex_lock(&glib_guard);
        g_cond_wait(&glib_condition, &glib_guard);
    }).detach();

    std::puts("ready");
    std::fflush(stdout);
    latch.join();
}
