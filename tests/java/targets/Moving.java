import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Locks that full collections keep moving. */
public class Moving {
    static final Object[] spacers = new Object[2000];
    static final Object[] ballast = new Object[300_000];
    static volatile boolean storming;

    static void both(Lock first, ReentrantLock second) {
        first.lock();
        while (!second.isLocked()) {
            Thread.yield();
        }
        second.lock();
    }

    /** Each collection closes a new gap below the locks. */
    static Thread storm() {
        for (int i = 0; i < ballast.length; i++) {
            ballast[i] = new int[2];
        }
        storming = true;
        return Stage.start("collector", () -> {
            for (int i = 0; storming; i++) {
                spacers[i % spacers.length] = null;
                System.gc();
                Thread.sleep(5);
            }
        });
    }

    static void deadlock() throws Exception {
        ReentrantLock left = new ReentrantLock();
        ReentrantLock right = new ReentrantLock();
        Thread a = Stage.start("cycle-a", () -> both(left, right));
        Thread b = Stage.start("cycle-b", () -> both(right, left));
        Stage.await(a, Thread.State.WAITING);
        Stage.await(b, Thread.State.WAITING);
        storm();
        Stage.serve();
    }

    /** Each "go" starts a storm, or ends it. */
    static void squalls() throws Exception {
        Stage.await(Stage.start("bystander", Stage::rest), Thread.State.WAITING);
        Thread[] collector = {null};
        Stage.serve(() -> {
            if (storming) {
                storming = false;
                collector[0].join();
            } else {
                collector[0] = storm();
            }
        });
    }

    /** One thread holds all the locks, and on each "go" lets the waiter through to the next. */
    static void hop() throws Exception {
        ReentrantLock[] locks = new ReentrantLock[8];
        for (int i = 0; i < locks.length; i++) {
            locks[i] = new ReentrantLock();
            locks[i].lock();
        }
        Thread hopper = Stage.start("hopper", () -> {
            for (Lock lock : locks) {
                lock.lock();
            }
        });
        Stage.await(hopper, Thread.State.WAITING);
        int[] next = {0};
        Stage.serve(() -> {
            locks[next[0]++].unlock();
            while (!locks[next[0]].hasQueuedThreads()) {
                Thread.sleep(1);
            }
            Stage.await(hopper, Thread.State.WAITING);
            System.gc();
        });
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < spacers.length; i++) {
            spacers[i] = new byte[10_000];
        }
        System.gc();
        if (arguments[0].equals("deadlock")) {
            deadlock();
        } else if (arguments[0].equals("squalls")) {
            squalls();
        } else {
            hop();
        }
    }
}
