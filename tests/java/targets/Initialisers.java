import java.util.concurrent.CountDownLatch;

/** Two static initialisers that need each other, and one that is only slow, under a subclass. */
public class Initialisers {
    static final CountDownLatch begun = new CountDownLatch(3);

    static int meet() {
        begun.countDown();
        while (begun.getCount() > 0) {
            Thread.yield();
        }
        return 0;
    }

    static class Hen {
        static int age = meet() + Egg.age;
    }

    static class Egg {
        static int age = meet() + Hen.age;
    }

    static class Slow {
        static int age = meet();

        static {
            Stage.rest();
        }
    }

    static class Derived extends Slow {
        static int size = 1;
    }

    public static void main(String[] arguments) throws Exception {
        Stage.start("hen", () -> Stage.sink = Hen.age);
        Stage.start("egg", () -> Stage.sink = Egg.age);
        Stage.start("slow", () -> Stage.sink = Slow.age);
        begun.await();
        Stage.start("needs-egg", () -> Stage.sink = Egg.age);
        Stage.start("needs-derived", () -> Stage.sink = Derived.size);
        Stage.start("by-reflection", () -> Class.forName("Initialisers$Slow"));
        Stage.serve();
    }
}
