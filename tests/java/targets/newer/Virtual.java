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

    static void hop() {
        while (true) {
            Stage.burn(300_000);
            Stage.kept = new byte[20_000];
            Thread.yield();
        }
    }

    static void left() {
        descend(20, Virtual::hop);
    }

    static void right() {
        descend(30, Virtual::hop);
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            for (int i = 0; i < 4; i++) {
                Thread.ofVirtual().name("left").start(Virtual::left);
                Thread.ofVirtual().name("right").start(Virtual::right);
            }
            Stage.serve();
        }
        Thread.ofVirtual().name("never yielded").start(() -> descend(200, Virtual::spin));
        Thread.ofVirtual().name("yielded").start(() -> afterYield(Virtual::spin));
        Thread.ofVirtual().name("pinned").start(() -> afterYield(Pinned::new));
        PLACED.await();
        Stage.serve();
    }
}
