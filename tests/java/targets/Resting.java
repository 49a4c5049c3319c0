import java.lang.Thread.State;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Threads at rest in every way, under every kind of frame. Run it with -Xbatch. */
public class Resting {
    static final class Ledger {}
    static final class Journal {}
    static final class Mailbox {}

    static class Shape {
        int sides() {
            return 0;
        }
    }

    /** Loading it overturns what the compiler assumed of Shape. */
    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    static final class SlowToStart {
        static {
            LockSupport.park();
        }
    }

    public static final class Nameplate {
        public static void main(String[] arguments) throws Exception {
            Stage.serve();
        }
    }

    static final long FOREVER = 1_000_000_000L;
    static final Journal CONSTANT = new Journal();

    static byte[] ballast;

    static int inner() {
        LockSupport.park();
        return 1;
    }

    static int middle(Object lock) {
        synchronized (lock) {
            return inner() + 1;
        }
    }

    static int outer(Object lock) {
        synchronized (CONSTANT) {
            return middle(lock) + 1;
        }
    }

    static int assuming(Shape shape) {
        return shape.sides() + inner() + shape.sides();
    }

    /** Runs it until it is compiled, each time with a permit to go on, and then without. */
    static void stayCompiled(String name, Stage.Role role) throws InterruptedException {
        CountDownLatch warm = new CountDownLatch(1);
        Thread thread = Stage.start(name, () -> {
            for (int i = 0; i < 20_000; i++) {
                LockSupport.unpark(Thread.currentThread());
                role.play();
            }
            warm.countDown();
            while (true) {
                role.play();
            }
        });
        warm.await();
        Stage.await(thread, State.WAITING);
    }

    static int recurse(int depth) {
        return depth == 0 ? inner() : recurse(depth - 1) + 1;
    }

    public static void reflected() {
        Stage.rest();
    }

    static synchronized void holdClass() {
        Stage.rest();
    }

    static void in(State state, String name, Stage.Role role) throws InterruptedException {
        Stage.await(Stage.start(name, role), state);
    }

    static void frames() throws Exception {
        Ledger ledger = new Ledger();
        Shape shape = new Shape();
        stayCompiled("compiled", () -> Stage.sink += outer(ledger));
        stayCompiled("deoptimised", () -> Stage.sink += assuming(shape));
        Stage.kept = Class.forName("Resting$Square").getDeclaredConstructor().newInstance();
        in(State.WAITING, "deep", () -> recurse(300));
        in(State.WAITING, "reflection", () -> Resting.class.getMethod("reflected").invoke(null));
        in(State.WAITING, "initialiser", () -> new SlowToStart());
        in(State.WAITING, "platform module", () -> {
            DriverManager.setLogWriter(new java.io.PrintWriter(System.err) {
                @Override
                public void println(String line) {
                    Stage.rest();
                }
            });
            DriverManager.println("");
        });
        in(State.BLOCKED, "enters compiled", () -> middle(ledger));
    }

    static void waits() throws Exception {
        Mailbox mailbox = new Mailbox();
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Stage.start("accepts", server::accept);
        in(State.TIMED_WAITING, "sleeps", () -> Thread.sleep(FOREVER));
        in(State.TIMED_WAITING, "parks", () -> LockSupport.parkNanos(FOREVER * FOREVER));
        in(State.WAITING, "takes", () -> new LinkedBlockingQueue<Object>().take());
        in(State.WAITING, "latch", () -> new CountDownLatch(1).await());
        in(State.WAITING, "semaphore", () -> new Semaphore(0).acquire());
        in(State.WAITING, "waits", () -> {
            synchronized (mailbox) {
                mailbox.wait();
            }
        });
    }

    static void locks() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        Mailbox mailbox = new Mailbox();
        in(State.WAITING, "notified", () -> {
            synchronized (mailbox) {
                mailbox.wait();
            }
        });
        in(State.WAITING, "holder", () -> {
            lock.lock();
            shared.writeLock().lock();
            synchronized (mailbox) {
                mailbox.notify();
                holdClass();
            }
        });
        in(State.BLOCKED, "enters", Resting::holdClass);
        in(State.WAITING, "locks", lock::lock);
        in(State.WAITING, "reads", () -> shared.readLock().lock());
    }

    static void names() throws Exception {
        in(State.WAITING, "a name [far][longer] than the kernel's #15 bytes", Stage::rest);
        in(State.WAITING, "caf\u00e9", Stage::rest);
        in(State.WAITING, "\u7ebf\u7a0b \ud83d\udd25", Stage::rest);
        Stage.await(Stage.start("first name", Stage::rest), State.WAITING).setName("renamed");
    }

    /** Leaves gaps between the threads' objects, so that collectors have cause to move them. */
    static void litter() {
        List<byte[]> recent = new ArrayList<>();
        for (int i = 0; i < 100_000; i++) {
            recent.add(new byte[100]);
        }
        Stage.sink += recent.size();
    }

    public static void main(String[] arguments) throws Exception {
        frames();
        litter();
        waits();
        litter();
        locks();
        names();
        litter();
        ballast = new byte[24 << 20];
        Stage.serve();
    }
}
