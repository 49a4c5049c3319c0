/* For libFuzzer: each input is a script of damage to a recording of the `java` on PATH. */
#include "fake_jvm.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct fake_jvm fake;
    if (!fake.memory.read)
        fake_jvm_record(&fake, NULL);
    fake_jvm_read_damaged(&fake, data, size);
    return 0;
}
