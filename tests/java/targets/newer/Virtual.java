import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Mounted virtual threads. Those that have yielded have most of their frames in the heap. */
public class Virtual {
    static final CountDownLatch PLACED = new CountDownLatch(3);

    /** A virtual thread cannot leave its carrier while it initialises a class. */
    static final class Pinned {
        static {
            PLACED.countDown();
            Stage.rest();
        }
    }

    static void spin() {
        PLACED.countDown();
        while (true) {
            Stage.sink++;
        }
    }

    static int descend(int depth, Runnable last) {
        if (depth == 0) {
            last.run();
            return 0;
        }
        return descend(depth - 1, last) + 1;
    }

    static void afterYield(Runnable last) {
        descend(200, () -> {
            LockSupport.parkNanos(20_000_000);
            last.run();
        });
    }

    public static void main(String[] arguments) throws Exception {
        Thread.ofVirtual().name("never yielded").start(() -> descend(200, Virtual::spin));
        Thread.ofVirtual().name("yielded").start(() -> afterYield(Virtual::spin));
        Thread.ofVirtual().name("pinned").start(() -> afterYield(Pinned::new));
        PLACED.await();
        Stage.serve();
    }
}
