/**
 * As many sleeping threads as the first argument says, and four that wake 20 times a second. On
 * "go", as many more as the second says come one by one.
 */
public class Crowd {
    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            Stage.start("sleeper-" + i, () -> Thread.sleep(Long.MAX_VALUE));
        }
        for (int i = 0; i < 4; i++) {
            Stage.start("waker-" + i, () -> {
                while (true) {
                    Thread.sleep(50);
                }
            });
        }
        Stage.serve(() -> {
            for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
                Stage.start("late-" + i, () -> Thread.sleep(Long.MAX_VALUE));
                Thread.sleep(i % 7);
            }
        });
    }
}
