/* For libFuzzer: each input is a script of damage to a recording of the `java` on PATH. */
#include "fuzz.h"

#include "tests/java/fake_jvm.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);

static struct fake_jvm fake;

/* Before libFuzzer starts its timer, whose signal would interrupt the wait for the JVM. */
int LLVMFuzzerInitialize(__attribute__((unused)) int *count,
                         __attribute__((unused)) char ***arguments)
{
    fake_jvm_record(&fake, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fake_jvm_read_damaged(&fake, data, size);
    return 0;
}
