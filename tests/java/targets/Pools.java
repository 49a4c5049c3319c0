import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Pools of each kind. "go" moves them and adds work; "pools" gives what their getters say. */
public class Pools {
    static final Map<String, Executor> pools = new LinkedHashMap<>();
    static final AtomicInteger serial = new AtomicInteger();

    /** As frameworks do, it wraps the worker. */
    static ThreadFactory named(String name, boolean wrap) {
        return worker -> {
            Runnable inner = () -> worker.run();
            return new Thread(wrap ? () -> inner.run() : worker,
                              name + "-" + serial.incrementAndGet());
        };
    }

    static ThreadPoolExecutor add(String name, int core, int max, BlockingQueue<Runnable> queue) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(core, max, 1, TimeUnit.DAYS, queue,
                                                         named(name, name.equals("wrapped")));
        pools.put(name, pool);
        return pool;
    }

    static void give(String name, int running, int queued) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(running);
        for (int i = 0; i < running + queued; i++) {
            if (i == running) {
                started.await();
            }
            pools.get(name).execute(() -> {
                started.countDown();
                Stage.rest();
            });
        }
        started.await();
    }

    static String figures(Executor executor) {
        if (executor instanceof ForkJoinPool) {
            ForkJoinPool pool = (ForkJoinPool) executor;
            return pool.getPoolSize() + "," + pool.getActiveThreadCount() + ","
                    + pool.getParallelism() + ","
                    + (pool.getQueuedSubmissionCount() + pool.getQueuedTaskCount());
        }
        return get(executor, "getPoolSize") + "," + get(executor, "getActiveCount") + ","
                + get(executor, "getMaximumPoolSize") + ","
                + ((BlockingQueue<?>) get(executor, "getQueue")).size();
    }

    /** Tomcat's pool has the JDK's getters, and is no subclass of it. */
    static Object get(Executor pool, String getter) {
        try {
            return pool.getClass().getMethod(getter).invoke(pool);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** As its connectors make it. */
    @SuppressWarnings("unchecked")
    static void addTomcat() throws Exception {
        String prefix = "org.apache.tomcat.util.threads.";
        Class<?> poolClass = Class.forName(prefix + "ThreadPoolExecutor");
        BlockingQueue<Runnable> queue =
                (BlockingQueue<Runnable>) Class.forName(prefix + "TaskQueue").getConstructor()
                        .newInstance();
        Object factory = Class.forName(prefix + "TaskThreadFactory")
                .getConstructor(String.class, boolean.class, int.class)
                .newInstance("tomcat-", true, Thread.NORM_PRIORITY);
        Object pool = poolClass.getConstructor(int.class, int.class, long.class, TimeUnit.class,
                                               BlockingQueue.class, ThreadFactory.class)
                .newInstance(2, 5, 1, TimeUnit.DAYS, queue, factory);
        queue.getClass().getMethod("setParent", poolClass).invoke(queue, pool);
        pools.put("tomcat", (Executor) pool);
        give("tomcat", 5, 11);
    }

    static void addForkJoin(String name, int parallelism) {
        pools.put(name, new ForkJoinPool(parallelism, pool -> {
            ForkJoinWorkerThread thread = new ForkJoinWorkerThread(pool) {};
            thread.setName(name + "-" + serial.incrementAndGet());
            return thread;
        }, null, false));
    }

    public static void main(String[] arguments) throws Exception {
        add("linked", 3, 3, new LinkedBlockingQueue<>());
        add("array", 2, 5, new ArrayBlockingQueue<>(9));
        add("deque", 2, 2, new LinkedBlockingDeque<>());
        add("transfer", 2, 2, new LinkedTransferQueue<>());
        add("wrapped", 2, 2, new LinkedBlockingQueue<>());
        add("direct", 0, 20, new SynchronousQueue<>());
        add("roomy", 4, 4, new LinkedTransferQueue<>()).prestartAllCoreThreads();
        addForkJoin("forked", 3);
        addForkJoin("drained", 2);
        ScheduledThreadPoolExecutor timer =
                new ScheduledThreadPoolExecutor(2, named("timer", false));
        pools.put("timer", timer);

        int queued = 2;
        for (String name : new String[] {"array", "deque", "transfer", "wrapped", "timer"}) {
            give(name, 2, queued++);
        }
        timer.schedule(() -> {}, 1, TimeUnit.DAYS);
        give("linked", 2, 0);
        give("direct", 2, 0);
        give("roomy", 1, 0);
        give("forked", 3, 7);
        give("drained", 1, 0);
        ((ForkJoinPool) pools.get("drained")).submit(() -> {}).get();

        if (arguments.length > 0) {
            addTomcat();
        }

        Stage.questions.put("pools", () -> {
            StringBuilder all = new StringBuilder();
            pools.forEach((name, pool) -> all.append(name + "=" + figures(pool) + " "));
            return all;
        });
        Stage.serve(() -> {
            System.gc();
            give("linked", 1, 40);
            give("direct", 3, 0);
            give("roomy", 2, 0);
        });
    }
}
