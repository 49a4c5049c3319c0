import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/**
 * Collections, thread churn and class unloading, all the time. Thread "visitor-N" runs in class
 * PluginN and no other, so that a frame from a stale cache shows.
 */
public class Turmoil {
    static final Object[] LIVE = new Object[4096];

    static void visit() {
        Stage.burn(2_000_000);
        LockSupport.parkNanos(60_000_000);
    }

    static void churn() throws Exception {
        for (int number = 1;; number++) {
            Executor plugin = (Executor) Loader.plugin(number).getConstructor().newInstance();
            Stage.start("visitor-" + number, () -> plugin.execute(Turmoil::visit));
            Stage.start("mayfly", () -> {});
            Thread.sleep(5);
            if (number % 20 == 0) {
                System.gc();
            }
        }
    }

    static void allocate() {
        for (int i = 0;; i++) {
            LIVE[i & 4095] = new byte[1000];
        }
    }

    public static void main(String[] arguments) throws Exception {
        Stage.start("a steady thread with a long name", Stage::rest);
        Stage.start("churner", Turmoil::churn);
        Stage.start("allocator", Turmoil::allocate);
        Stage.serve();
    }
}
