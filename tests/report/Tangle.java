import java.lang.Thread.State;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;

/** Two deadlocks through every kind of Java lock, and a wait for a class. With "spin", a runner. */
public class Tangle {
    static final class Slow {
        static {
            Stage.rest();
        }

        static void touch() {}
    }

    static final CyclicBarrier ALL_HOLD = new CyclicBarrier(5);

    static void cross(Object held, Stage.Role then) throws Exception {
        synchronized (held) {
            ALL_HOLD.await();
            then.play();
        }
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            Stage.sink++;
        }
    }

    static void spin() {
        while (true) {
            Stage.sink++;
        }
    }

    public static void main(String[] arguments) throws Exception {
        Object first = new Object();
        Object left = new Object();
        Object right = new int[0];
        ReentrantLock lock = new ReentrantLock();
        Thread one = Stage.start("one", () -> cross(first, lock::lock));
        Thread[] blocked = {
            Stage.start("two", () -> {
                lock.lock();
                cross(new Object(), () -> enter(Tangle.class));
            }),
            Stage.start("three", () -> cross(Tangle.class, () -> enter(first))),
            Stage.start("left", () -> cross(left, () -> enter(right))),
            Stage.start("right", () -> cross(right, () -> enter(left))),
        };
        for (Thread thread : blocked) {
            Stage.await(thread, State.BLOCKED);
        }
        while (!lock.hasQueuedThread(one)) {
            Thread.sleep(1);
        }
        Stage.await(one, State.WAITING);
        Stage.await(Stage.start("initialises", () -> Slow.touch()), State.WAITING);
        Stage.start("needs the class", () -> Slow.touch());
        if (arguments.length > 0) {
            Stage.start("spins", Tangle::spin);
        }
        Stage.serve();
    }
}
