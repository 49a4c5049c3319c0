import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A little of everything for fake_jvm.c to record, in one file that `java` can run as it is. */
public class Specimen {
    static final ReentrantLock LOCK = new ReentrantLock();
    static final CountDownLatch WARM = new CountDownLatch(1);
    static volatile long sink;

    static long descend(int depth, Object monitor) {
        synchronized (monitor) {
            return depth == 0 ? sink + 1 : descend(depth - 1, monitor) + 1;
        }
    }

    static void spin() {
        for (Object monitor = new Object(); sink < Long.MAX_VALUE;) {
            sink = descend(10, monitor);
            if (sink > 1_000_000) {
                WARM.countDown();
            }
        }
    }

    static synchronized void hold() {
        LOCK.lock();
        while (true) {
            LockSupport.park();
        }
    }

    static void start(String name, Thread.State state, Runnable role) throws InterruptedException {
        Thread thread = new Thread(role, name);
        thread.start();
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        start("holder", Thread.State.WAITING, Specimen::hold);
        start("enters", Thread.State.BLOCKED, Specimen::hold);
        start("locks", Thread.State.WAITING, LOCK::lock);
        start("spins", Thread.State.RUNNABLE, Specimen::spin);
        WARM.await();
        System.gc();
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}
