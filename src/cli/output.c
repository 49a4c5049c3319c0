#include "cli/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool output_spares(const char *path, const char *input, struct error *error)
{
    if (!path || !input || !is_same_file(path, input))
        return true;
    error_set(error, ERROR_USAGE, "the report would overwrite the recording %s", input);
    return error_suggest(error, "give -o another file");
}

bool output_open(struct output *output, const char *path, const char *input, struct error *error)
{
    *output = (struct output){0};
    if (!path || strcmp(path, "-") == 0) {
        *output = (struct output){.stream = stdout, .name = "standard output"};
        return true;
    }
    if (!output_spares(path, input, error))
        return false;
    int flags = O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC;
    int fd = open(path, flags | O_EXCL, 0666);
    bool is_new = fd >= 0;
    if (!is_new)
        fd = open(path, flags, 0666);
    if (fd < 0) {
        error_from_errno(error, "cannot write to %s", path);
        return error_suggest(error, "give -o a file in a directory that you can write to");
    }
    struct stat status;
    bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    *output = (struct output){alloc_checked(fdopen(fd, "w")), path, regular, is_new};
    return true;
}

bool output_begin(struct output *output, struct error *error)
{
    if (output->holds_old_text && ftruncate(fileno(output->stream), 0) != 0)
        return error_from_errno(error, "cannot write to %s", output->name);
    output->holds_old_text = output->new_and_unused = false;
    return true;
}

/* Another run may have written there meanwhile. */
static void remove_if_empty(const char *path)
{
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0)
        unlink(path);
}

bool output_close(struct output *output, struct error *error)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    if (stream && output->new_and_unused)
        remove_if_empty(output->name);
    return !stream || stream == stdout || fclose(stream) == 0 ||
           error_from_errno(error, "cannot write to %s", output->name);
}
