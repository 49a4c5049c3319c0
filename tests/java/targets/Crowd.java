/** As many sleeping threads as the argument says, and four that wake 20 times a second. */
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
        Stage.serve();
    }
}
