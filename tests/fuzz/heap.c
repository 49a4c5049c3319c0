/* For libFuzzer: each input is a script of damage to the heap of the `java` on PATH. */
#include "fuzz.h"

#include "tests/heap/specimen.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);

static struct specimen specimen;

/* A compiled program has a far smaller heap than one that `java` runs from its source. */
int LLVMFuzzerInitialize(__attribute__((unused)) int *count, char ***arguments)
{
    static char shell[] = "sh";
    static char option[] = "-c";
    static char script[] =
        "javac -d \"$0.classes\" -sourcepath \"$1\"/java/targets "
        "\"$1\"/heap/targets/Stock.java \"$1\"/java/targets/Plugin0000000.java && "
        "exec java -Xmx32m -XX:+PerfDisableSharedMem -XX:+AlwaysActAsServerClassMachine "
        "-cp \"$0.classes\" Stock collect lose";
    static char sources[] = TOP_SRCDIR "/tests";
    specimen_start(&specimen, (char *[]){shell, option, script, **arguments, sources, NULL});
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    shared_release(specimen_read_damaged(&specimen, data, size));
    return 0;
}
