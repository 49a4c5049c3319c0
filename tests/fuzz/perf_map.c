/* The input is a perf map that grows in two steps, and is then cut short. */
#include "fuzz.h"

#include "runtime/perf_map/map_file.h"

#define RANGES_TRIED 64

static void look_up(struct map_file *file)
{
    map_file_catch_up(file);
    for (size_t i = 0; i < MIN(file->ranges.count, RANGES_TRIED); i++) {
        const struct frame *frame = map_file_frame(file, file->ranges.items[i].start);
        fuzz_require(!frame || (*frame->name && frame->line >= 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size / 2);
    struct map_file file = {.fd = fd};
    look_up(&file);
    fuzz_require(pwrite(fd, data, size, 0) == (ssize_t)size);
    look_up(&file);
    fuzz_require(ftruncate(fd, (off_t)size / 3) == 0);
    look_up(&file);
    map_file_deinit(&file);
    return 0;
}
