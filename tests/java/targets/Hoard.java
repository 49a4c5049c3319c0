import java.util.ArrayList;
import java.util.List;

/** Amid steady garbage, keeps as many MiB as its first argument says, and on "go" its second. */
public class Hoard {
    static final List<byte[][]> hoard = new ArrayList<>();

    /** It lives just long enough to reach the old generation, and so makes a sawtooth. */
    static final byte[][] recent = new byte[4096][];

    static void keep(int mebibytes) {
        for (int i = 0; i < mebibytes * 16; i++) {
            hoard.add(new byte[64][1024 - 20]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        keep(Integer.parseInt(arguments[0]));
        Stage.start("churner", () -> {
            for (int i = 0;; i++) {
                try {
                    recent[i % recent.length] = new byte[496];
                    Stage.kept = new byte[496];
                } catch (OutOfMemoryError full) {
                    Thread.sleep(1);
                }
                if (i % 256 == 0) {
                    Thread.sleep(2);
                }
            }
        });
        Stage.serve(() -> keep(Integer.parseInt(arguments[1])));
    }
}
