import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Defines one class, a copy of Plugin0000000 under a name of its own. */
final class Loader extends ClassLoader {
    private static final String TEMPLATE = read("Plugin0000000.class");

    private static String read(String resource) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream input = Loader.class.getResourceAsStream(resource)) {
            for (int next; (next = input.read()) >= 0;) {
                bytes.write(next);
            }
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
        return new String(bytes.toByteArray(), StandardCharsets.ISO_8859_1);
    }

    static Class<?> plugin(int number) {
        String name = "Plugin" + String.valueOf(10_000_000 + number).substring(1);
        byte[] bytes = TEMPLATE.replace("Plugin0000000", name).getBytes(StandardCharsets.ISO_8859_1);
        return new Loader().defineClass(name, bytes, 0, bytes.length);
    }
}
