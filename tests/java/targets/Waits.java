import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** One of each thing that a thread can wait for. "go" adds latecomers after moving the objects. */
public class Waits {
    static class Cache {
        static final Object monitor = new Object();
        static final Lock lock = new ReentrantLock();

        static Lock lock() {
            return lock;
        }
    }

    static class Service {
        final Object mutex = new Object();
        final BlockingQueue<String> orders = new ArrayBlockingQueue<>(1);

        void serve(Stage.Role role) throws Exception {
            synchronized (mutex) {
                role.play();
            }
        }
    }

    static final Lock orphan = new ReentrantLock();
    static final ReadWriteLock readOnce = new ReentrantReadWriteLock();
    static final ReadWriteLock readByMany = new ReentrantReadWriteLock();
    static final ReadWriteLock upgraded = new ReentrantReadWriteLock();
    static final CountDownLatch gate = new CountDownLatch(1);
    static final CountDownLatch otherGate = new CountDownLatch(1);
    static final CompletableFuture<String> promise = new CompletableFuture<>();

    static Thread waiting(String name, Stage.Role role) throws InterruptedException {
        return Stage.await(Stage.start(name, role), Thread.State.WAITING);
    }

    static void blocked(String name, Stage.Role role) throws InterruptedException {
        Stage.await(Stage.start(name, role), Thread.State.BLOCKED);
    }

    static void hold(Lock lock) {
        lock.lock();
        Stage.rest();
    }

    static void holdMonitor(Object monitor) {
        synchronized (monitor) {
            Stage.rest();
        }
    }

    static void locks(Service service) throws Exception {
        waiting("monitor-holder", () -> holdMonitor(Cache.monitor));
        blocked("monitor-waiter", () -> holdMonitor(Cache.monitor));
        waiting("lock-holder", () -> hold(Cache.lock()));
        waiting("lock-waiter", () -> hold(Cache.lock()));
        Stage.await(Stage.start("timed-waiter", () -> Cache.lock().tryLock(1, TimeUnit.DAYS)),
                    Thread.State.TIMED_WAITING);
        waiting("mutex-holder", () -> service.serve(Stage::rest));
        blocked("mutex-waiter", () -> service.serve(Stage::rest));
        Stage.start("crashed", orphan::lock).join();
        waiting("orphan-waiter", () -> hold(orphan));
    }

    static void readers() throws Exception {
        waiting("only-reader", () -> hold(readOnce.readLock()));
        waiting("writer", () -> hold(readOnce.writeLock()));
        waiting("late-reader", () -> hold(readOnce.readLock()));

        // The lock remembers only its first reader, which here has left.
        readByMany.readLock().lock();
        for (int i = 0; i < 3; i++) {
            waiting("reader-" + i, () -> hold(readByMany.readLock()));
        }
        readByMany.readLock().unlock();
        waiting("outnumbered", () -> hold(readByMany.writeLock()));

        waiting("upgrader", () -> {
            upgraded.readLock().lock();
            hold(upgraded.writeLock());
        });
    }

    static void threads() throws Exception {
        Thread slow = waiting("slow", Stage::rest);
        waiting("joiner", slow::join);
        waiting("no-joiner", () -> {
            synchronized (slow) {
                slow.wait();
            }
        });
        FutureTask<Void> running = new FutureTask<>(Stage::rest, null);
        waiting("runner", running::run);
        waiting("getter", running::get);
        waiting("hopeful", new FutureTask<>(Stage::rest, null)::get);
        Process child = new ProcessBuilder("cat").start();
        waiting("parent", child::waitFor);
    }

    static void events(Service service, String suffix) throws Exception {
        waiting("producer" + suffix, () -> service.orders.put("more"));
        waiting("gated" + suffix, () -> gate.await());
        waiting("other-gated" + suffix, () -> otherGate.await());
        waiting("promised" + suffix, () -> promise.get());
        waiting("queued" + suffix, () -> hold(Cache.lock()));
    }

    public static void main(String[] arguments) throws Exception {
        Service service = new Service();
        service.orders.put("first");
        locks(service);
        readers();
        threads();
        events(service, "");
        Stage.serve(() -> {
            System.gc();
            events(service, "-late");
        });
    }
}
