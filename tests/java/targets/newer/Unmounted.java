import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Platform threads that wait for locks which virtual threads hold. */
public class Unmounted {
    static final Lock lock = new ReentrantLock();
    static final Lock orphan = new ReentrantLock();
    static final Object monitor = new Object();
    static final Object uncontended = new Object();

    static void enter(String name, Object object) throws InterruptedException {
        Stage.await(Stage.start(name, () -> {
            synchronized (object) {
                Stage.rest();
            }
        }), Thread.State.BLOCKED);
    }

    /** To wait on an object gives it a monitor, which then has its holder's id. */
    static void keep() {
        synchronized (monitor) {
            try {
                monitor.wait(1);
            } catch (InterruptedException unexpected) {
                return;
            }
            synchronized (uncontended) {
                Stage.rest();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Stage.await(Thread.ofVirtual().name("v-holder").start(() -> {
            lock.lock();
            Stage.rest();
        }), Thread.State.WAITING);
        Thread.ofVirtual().name("v-crashed").start(orphan::lock).join();
        Thread keeper = Stage.await(Thread.ofVirtual().start(Unmounted::keep), Thread.State.WAITING);

        Stage.await(Stage.start("lock-waiter", lock::lock), Thread.State.WAITING);
        Stage.await(Stage.start("orphan-waiter", orphan::lock), Thread.State.WAITING);
        enter("monitor-waiter", monitor);
        enter("first-contender", uncontended);
        Stage.questions.put("keeper", keeper::threadId);
        Stage.serve();
    }
}
