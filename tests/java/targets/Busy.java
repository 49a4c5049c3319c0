import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import javax.tools.ToolProvider;

/** One thread, "busy", that never rests, in the way that the first argument names. */
public class Busy {
    interface Step {
        int take(int x);
    }

    /** Three kinds, so that the call goes through a dispatch stub. */
    static final class Left implements Step {
        public int take(int x) {
            return leftLeaf(x) + 1;
        }
    }

    static final class Right implements Step {
        public int take(int x) {
            return rightBranch(x) + 2;
        }
    }

    static final class Straight implements Step {
        public int take(int x) {
            return x + 3;
        }
    }

    static int leftLeaf(int x) {
        return x * 31;
    }

    static int rightLeaf(int x) {
        return x ^ x >> 3;
    }

    static int rightBranch(int x) {
        return rightLeaf(x) + rightLeaf(x + 1);
    }

    static int round(Step[] steps, int x) {
        for (Step step : steps) {
            x = step.take(x);
        }
        return x;
    }

    static void calls() {
        Step[] steps = {new Left(), new Right(), new Straight()};
        for (int x = 0;; Stage.sink = x) {
            x = round(steps, x);
        }
    }

    static void intrinsics() throws Exception {
        byte[] bytes = new byte[4096];
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        for (CRC32 sum = new CRC32();; Stage.sink += sum.getValue()) {
            System.arraycopy(bytes, 0, bytes, 1, 4000);
            sum.update(bytes);
            digest.update(bytes, 0, 256);
            for (int i = 0; i < 10; i++) {
                Stage.sink += Math.sin(System.nanoTime()) + Math.pow(i, 1.5);
            }
        }
    }

    static int divide(int x) {
        try {
            return 1 / x;
        } catch (ArithmeticException expected) {
            return 0;
        }
    }

    /** Without -XX:+OmitStackTraceInFastThrow, C2's code is deoptimised for each exception. */
    static void trap() {
        for (int i = 0;; i++) {
            Stage.sink += divide(i & 1);
        }
    }

    static void askTheTime() {
        for (;;) {
            Stage.sink += System.nanoTime();
        }
    }

    /** Each copy of it is compiled anew, further on in the code cache. */
    public static final class Clock implements Runnable {
        public void run() {
            for (int i = 0; i < 10_000; i++) {
                System.nanoTime();
            }
        }
    }

    static void growTheCodeCache() throws Exception {
        URL[] path = {Busy.class.getProtectionDomain().getCodeSource().getLocation()};
        for (List<Runnable> kept = new ArrayList<>();;) {
            Class<?> copy = new URLClassLoader(path, null).loadClass("Busy$Clock");
            kept.add((Runnable) copy.getConstructor().newInstance());
            kept.get(kept.size() - 1).run();
        }
    }

    static void compress() {
        byte[] bytes = new byte[1 << 20];
        new java.util.Random(1).nextBytes(bytes);
        for (Deflater deflater = new Deflater();; deflater.reset()) {
            deflater.setInput(bytes);
            deflater.finish();
            Stage.sink += deflater.deflate(new byte[2 << 20]);
        }
    }

    static void compile(String sources, String output) throws Exception {
        List<String> words = new ArrayList<>();
        words.add("-d");
        words.add(Files.createTempDirectory(new File(output).toPath(), "classes").toString());
        for (String name : new String[] {"Stage", "Busy", "Resting", "Incident"}) {
            words.add(sources + "/" + name + ".java");
        }
        while (true) {
            ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(new String[0]));
        }
    }

    static void descend(int depth) {
        if (depth == 0) {
            calls();
        }
        descend(depth - 1);
    }

    static void work(String[] arguments) throws Exception {
        switch (arguments[0]) {
        case "intrinsics":
            intrinsics();
            break;
        case "traps":
            trap();
            break;
        case "time":
            askTheTime();
            break;
        case "growing":
            growTheCodeCache();
            break;
        case "compress":
            compress();
            break;
        case "javac":
            compile(arguments[1], arguments[2]);
            break;
        case "deep":
            descend(3000);
            break;
        default:
            calls();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Stage.start("busy", () -> work(arguments));
        Stage.serve();
    }
}
