import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** What the target programs share. Each says "ready", then answers questions on its input. */
final class Stage {
    interface Role {
        void play() throws Exception;
    }

    static volatile long sink;
    static volatile Object kept;

    /** Those that only one program can answer. */
    static final Map<String, Supplier<Object>> questions = new HashMap<>();

    static Thread start(String name, Role role) {
        Thread thread = new Thread(() -> {
            try {
                role.play();
            } catch (Exception failure) {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
        return thread;
    }

    static void rest() {
        while (true) {
            LockSupport.park();
        }
    }

    static void burn(long nanoseconds) {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;) {
            for (int i = 0; i < 1000; i++) {
                sink += i;
            }
        }
    }

    static void serve() throws Exception {
        serve(() -> {});
    }

    /** An answer is one line. "go" runs the cue; the end of the input ends the program. */
    static void serve(Role cue) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ", 2);
            if (words[0].equals("go")) {
                cue.play();
            }
            System.out.println(answer(words[0], words[words.length - 1]));
        }
        Runtime.getRuntime().halt(0);
    }

    private static Object answer(String question, String name) {
        switch (question) {
        case "collect":
            System.gc();
            return "done";
        case "overwrite":
            for (int i = 0; i < 20_000; i++) {
                kept = new byte[1008];
            }
            return "done";
        case "allocated":
            return ((com.sun.management.ThreadMXBean) threads())
                    .getThreadAllocatedBytes(info(name, 0).getThreadId());
        case "frames":
            StringBuilder frames = new StringBuilder();
            for (StackTraceElement frame : info(name, Integer.MAX_VALUE).getStackTrace()) {
                frames.append(frame).append('\t');
            }
            return frames.toString().trim();
        case "counts":
            // Not MemoryMXBean: with JDK 8's G1 it misses what came since the last collection.
            Runtime heap = Runtime.getRuntime();
            return threads().getThreadCount() + " " + threads().getPeakThreadCount() + " "
                    + threads().getDaemonThreadCount() + " "
                    + threads().getTotalStartedThreadCount() + " "
                    + ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() + " "
                    + (heap.totalMemory() - heap.freeMemory()) + " " + heap.totalMemory();
        case "version":
            return System.getProperty("java.version");
        case "unloaded":
            return ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        default:
            return questions.getOrDefault(question, () -> "done").get();
        }
    }

    private static ThreadMXBean threads() {
        return ManagementFactory.getThreadMXBean();
    }

    private static ThreadInfo info(String name, int depth) {
        for (ThreadInfo info : threads().getThreadInfo(threads().getAllThreadIds(), 0)) {
            if (info != null && info.getThreadName().equals(name)) {
                return threads().getThreadInfo(info.getThreadId(), depth);
            }
        }
        throw new IllegalArgumentException(name);
    }
}
