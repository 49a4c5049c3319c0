import java.lang.Thread.State;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Things that go wrong in production. The argument names the method that stages one. */
public class Incident {
    static final class Account {}
    static final class Inventory {}

    static final CountDownLatch CUE = new CountDownLatch(1);
    static Stage.Role afterCue = () -> {};

    static void holding(Object lock, Stage.Role role) throws Exception {
        if (lock instanceof Lock) {
            ((Lock) lock).lock();
            role.play();
            return;
        }
        synchronized (lock) {
            role.play();
        }
    }

    /** Each thread takes one lock, and then the next. */
    static void cycle(Object... locks) throws Exception {
        CountDownLatch allHold = new CountDownLatch(locks.length);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < locks.length; i++) {
            Object first = locks[i];
            Object second = locks[(i + 1) % locks.length];
            threads.add(Stage.start("transfer-" + i, () -> holding(first, () -> {
                allHold.countDown();
                while (allHold.getCount() > 0) {
                    Thread.sleep(1);
                }
                holding(second, Stage::rest);
            })));
        }
        for (Thread thread : threads) {
            while (thread.getState() != State.BLOCKED && thread.getState() != State.WAITING) {
                Thread.sleep(1);
            }
        }
    }

    public static void deadlock() throws Exception {
        cycle(new Account(), new Inventory());
    }

    public static void mixedDeadlock() throws Exception {
        cycle(new Account(), new ReentrantLock(), new Inventory());
    }

    static void recount(CountDownLatch begun) {
        begun.countDown();
        while (true) {
            Stage.burn(1_000_000);
        }
    }

    static void contend(Object lock, State queued) throws Exception {
        CountDownLatch held = new CountDownLatch(1);
        Stage.start("stocktaker", () -> holding(lock, () -> recount(held)));
        held.await();
        for (int i = 0; i < 5; i++) {
            Stage.await(Stage.start("checkout-" + i, () -> holding(lock, Stage::rest)), queued);
        }
    }

    public static void contendedMonitor() throws Exception {
        contend(new Inventory(), State.BLOCKED);
    }

    /** The collections keep moving the lock. */
    public static void contendedLock() throws Exception {
        contend(new ReentrantLock(), State.WAITING);
        Stage.start("allocator", Incident::allocate);
    }

    static void allocate() throws InterruptedException {
        while (true) {
            for (int i = 0; i < 2000; i++) {
                Stage.kept = new byte[1008];
            }
            Thread.sleep(1);
        }
    }

    /** Every young collection has to visit every class loader. */
    public static void leakedLoaders() throws Exception {
        List<Class<?>> leaked = new ArrayList<>();
        while (leaked.size() < 30_000) {
            leaked.add(Loader.plugin(leaked.size()));
        }
        Stage.start("deployer", () -> {
            while (true) {
                leaked.add(Loader.plugin(leaked.size()));
                Thread.sleep(10);
            }
        });
        Stage.start("request", Incident::allocate);
    }

    /** Compiled, it has no safepoint poll in it unless the collector asks for one. */
    static long countedLoop(int rounds) {
        long x = 1;
        for (int i = 0; i < rounds; i++) {
            for (int j = 0; j < 1000; j++) {
                x = x * 6364136223846793005L + (x >>> 7);
            }
        }
        return x;
    }

    /** On the cue, one thread starts a loop of many minutes, and another asks for a collection. */
    public static void slowSafepoint() throws Exception {
        for (int i = 0; i < 20_000; i++) {
            Stage.sink += countedLoop(3);
        }
        Stage.start("ticker", () -> {
            while (true) {
                Thread.sleep(10);
            }
        });
        Stage.start("cruncher", () -> {
            CUE.await();
            Stage.sink += countedLoop(Integer.MAX_VALUE - 1);
        });
        Stage.start("collector", () -> {
            CUE.await();
            Thread.sleep(300);
            System.gc();
        });
        Stage.start("bystander", Stage::rest);
    }

    /** Thread locals whose hashes collide, so that each look-up walks a long run of the table. */
    public static void threadLocals() throws Exception {
        List<ThreadLocal<Integer>> locals = new ArrayList<>();
        for (int i = 0; i < 1000 * 2048; i++) {
            ThreadLocal<Integer> local = new ThreadLocal<>();
            if (i % 2048 == 0) {
                locals.add(local);
            }
        }
        CountDownLatch warm = new CountDownLatch(24);
        for (int i = 0; i < 24; i++) {
            Stage.start("handler-" + i, () -> {
                locals.forEach(local -> local.set(1));
                for (int round = 0;; round++) {
                    for (ThreadLocal<Integer> local : locals) {
                        Stage.sink += local.get();
                    }
                    if (round == 5) {
                        warm.countDown();
                    }
                    Thread.sleep(30);
                }
            });
        }
        warm.await();
    }

    public static void saturatedPool() {
        AtomicInteger made = new AtomicInteger();
        ExecutorService pool = Executors.newFixedThreadPool(
                4, task -> new Thread(task, "node[search][T#" + made.incrementAndGet() + "]"));
        for (int i = 0; i < 50_000; i++) {
            pool.execute(() -> Stage.burn(20_000_000));
        }
    }

    static Thread allocateOnCue(String name, int kilobytes) {
        return Stage.start(name, () -> {
            CUE.await();
            for (int i = 0; i < kilobytes; i++) {
                Stage.kept = new byte[1008];
            }
            Thread.sleep(Long.MAX_VALUE);
        });
    }

    /** The cue returns when the allocation is over. */
    public static void allocation() throws InterruptedException {
        Thread glutton = Stage.await(allocateOnCue("glutton", 1_000_000), State.WAITING);
        Thread nibbler = Stage.await(allocateOnCue("nibbler", 5_000), State.WAITING);
        Stage.await(Stage.start("faster", Stage::rest), State.WAITING);
        afterCue = () -> {
            Stage.await(glutton, State.TIMED_WAITING);
            Stage.await(nibbler, State.TIMED_WAITING);
        };
    }

    /** It beats five times a second. On the cue it retries, then hangs on a silent peer. */
    public static void stuckHeartbeat() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket peer = new Socket(server.getInetAddress(), server.getLocalPort());
        Stage.kept = server.accept();
        Stage.start("heartbeat", () -> {
            while (CUE.getCount() > 0) {
                Thread.sleep(200);
            }
            for (int attempt = 0; attempt < 20; attempt++) {
                Thread.sleep(1);
            }
            peer.getInputStream().read();
        });
    }

    public static void healthy() {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        for (int i = 0; i < 4; i++) {
            pool.execute(() -> {});
        }
    }

    public static void main(String[] arguments) throws Exception {
        Incident.class.getMethod(arguments[0]).invoke(null);
        Stage.serve(() -> {
            CUE.countDown();
            afterCue.play();
        });
    }
}
