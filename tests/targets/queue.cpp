// C++ threads in templates, a std::mutex, a future and a condition variable.
#include <condition_variable>
#include <future>
#include <iostream>
#include <mutex>
#include <pthread.h>
#include <sys/prctl.h>
#include <thread>

namespace shop
{
std::mutex till;

template <typename Item> class Queue
{
    std::mutex mutex;
    std::condition_variable filled;
    bool empty = true;

  public:
    [[gnu::noinline]] void take()
    {
        std::unique_lock<std::mutex> lock(mutex);
        filled.wait(lock, [this] { return !empty; });
    }
};

[[gnu::noinline]] void pay(int amount)
{
    std::lock_guard<std::mutex> lock(till);
    std::cout << amount;
}

[[gnu::noinline]] void await_delivery()
{
    std::promise<int> delivery;
    std::cout << delivery.get_future().get();
}
} // namespace shop

template <typename Work> static void start(const char *name, Work work)
{
    std::thread thread(work);
    pthread_setname_np(thread.native_handle(), name);
    thread.detach();
}

int main()
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    shop::till.lock();
    start("take", [] { shop::Queue<int>().take(); });
    start("pay", [] { shop::pay(1); });
    start("future", shop::await_delivery);
    std::cout << "ready" << std::endl;
    std::cin.get();
    std::_Exit(0);
}
