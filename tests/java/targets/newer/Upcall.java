import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;

/** A thread that rests in Java code which C has called: the comparison function of qsort(). */
public class Upcall {
    static int compare(MemorySegment a, MemorySegment b) {
        Stage.rest();
        return 0;
    }

    static void sort() throws Throwable {
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor comparison = FunctionDescriptor.of(
                ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS);
        MemorySegment stub = linker.upcallStub(
                MethodHandles.lookup().findStatic(Upcall.class, "compare", comparison.toMethodType()),
                comparison, Arena.global());
        linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG,
                        ValueLayout.JAVA_LONG, ValueLayout.ADDRESS))
                .invokeExact(Arena.global().allocate(16), 2L, 8L, stub);
    }

    public static void main(String[] arguments) throws Exception {
        Stage.await(Stage.start("sorter", () -> {
            try {
                sort();
            } catch (Throwable failure) {
                throw new IllegalStateException(failure);
            }
        }), Thread.State.WAITING);
        Stage.serve();
    }
}
