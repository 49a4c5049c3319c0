import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** Two leaks that first show as something else. Each has a twin that does the same and cleans up. */
public final class Leak {
    /** Has a ThreadLocal of its own where it should share one. */
    static final class Formatter {
        final ThreadLocal<int[]> scratch = ThreadLocal.withInitial(() -> new int[2]);

        /** Others that it never sets give the next Formatter's a hash code that clusters. */
        Formatter() {
            for (int i = 1; i < 64; i++) {
                new ThreadLocal<Object>();
            }
        }

        int format(int value) {
            return scratch.get()[0] += value;
        }
    }

    static final List<Formatter> formatters = new ArrayList<>();
    static final List<Executor> listeners = new ArrayList<>();

    /** The thread's map fills up, and each lookup takes longer. */
    static void formatRequests(int leaked, boolean tidy) {
        for (int request = 0;; request++) {
            if (formatters.size() < leaked) {
                Formatter formatter = new Formatter();
                formatter.format(request);
                if (tidy) {
                    formatter.scratch.remove();
                }
                formatters.add(formatter);
            } else if (!tidy) {
                Stage.sink += formatters.get((request * 7919 & Integer.MAX_VALUE) % leaked).format(1);
            } else {
                Stage.rest();
            }
        }
    }

    /** Each script gets a class loader, and every young collection must visit them all. */
    static void runScripts(int limit, boolean tidy) throws Exception {
        for (int script = 0; script < limit; script++) {
            Executor compiled = (Executor) Loader.plugin(script).getConstructor().newInstance();
            listeners.add(compiled);
            compiled.execute(() -> Stage.kept = new byte[20_000]);
            if (tidy) {
                listeners.remove(compiled);
            }
            if (script > 2000 && script % 4 == 0) {
                Thread.sleep(5);
            }
        }
    }

    /** The arguments: "locals" or "loaders", how many, and perhaps "tidy". */
    public static void main(String[] words) throws Exception {
        int count = Integer.parseInt(words[1]);
        boolean tidy = words.length > 2;
        if (words[0].equals("locals")) {
            Stage.start("exec-1", () -> formatRequests(count, tidy));
        } else {
            Stage.start("scripts", () -> runScripts(count, tidy));
        }
        Stage.serve();
    }
}
