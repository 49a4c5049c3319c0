import java.util.concurrent.Executor;

/** The pattern for the classes that Loader makes. */
public class Plugin0000000 implements Executor {
    @Override
    public void execute(Runnable task) {
        inside(task);
    }

    private static void inside(Runnable task) {
        task.run();
    }
}
