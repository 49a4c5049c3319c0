#include "specimen.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SMALL_READ 1024
#define MEMORY_CAP (64 << 20)

/* One line of a script. */
struct damage {
    uint16_t read, word, operand;
    uint8_t in_heap, kind;
};

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "no specimen of a heap: failed to %s\n", what);
        exit(1);
    }
}

static void record(struct specimen *specimen, struct memory_span span)
{
    if (span.size > SMALL_READ)
        array_push(&specimen->large_reads, span);
    else if (span.size >= WORD)
        array_push(&specimen->small_reads, span);
}

static size_t read_wounded(const struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    struct specimen *specimen = (struct specimen *)(uintptr_t)memory;
    const struct memory *live = &specimen->process.live.memory;
    size_t got = live->read(live, address, buffer, size);
    specimen->bytes_read += got + SMALL_READ;
    if (specimen->recording)
        record(specimen, (struct memory_span){address, .size = got});
    for (size_t i = 0; i < specimen->wound_count && got >= WORD; i++) {
        const struct wound *wound = &specimen->wounds[i];
        if (wound->address - address <= got - WORD)
            memcpy((char *)buffer + (wound->address - address), &wound->value, WORD);
    }
    return got;
}

static pid_t start_until_ready(char *const *command, int *input)
{
    int in[2];
    int out[2];
    require(pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0, "make pipes");
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        execvp(command[0], command);
        _exit(1);
    }
    close(in[0]);
    close(out[1]);
    *input = in[1];
    AUTO_CLOSE int output = out[0];
    char first;
    require(pid > 0 && read(output, &first, 1) == 1 && first == 'r', "start a JVM");
    return pid;
}

static void forget(struct specimen *specimen)
{
    classes_forget(&specimen->classes);
    reader_forget(&specimen->vm.reader);
    heap_init(&specimen->heap, &specimen->vm, &specimen->classes);
}

static struct census *take_census(struct specimen *specimen)
{
    struct error error;
    forget(specimen);
    struct census_order order = {.held = "java.lang.String", .memory_cap = MEMORY_CAP};
    return census_take(&specimen->heap, &order, &error);
}

void specimen_start(struct specimen *specimen, char *const *command)
{
    struct error error;
    struct maps maps = {0};
    *specimen = (struct specimen){.memory.read = read_wounded, .classes.vm = &specimen->vm};
    pid_t pid = start_until_ready(command, &specimen->input);
    require(kill(pid, SIGSTOP) == 0 && waitpid(pid, NULL, WUNTRACED) == pid, "stop it");
    require(process_open(&specimen->process, pid, &error), "open it");
    maps_parse(&maps, alloc_checked(process_read_file(&specimen->process, "maps", NULL)));
    require(vm_init(&specimen->vm, &specimen->memory, &maps, &error), "read its tables");
    maps_deinit(&maps);

    specimen->recording = true;
    AUTO_RELEASE struct census *census = take_census(specimen);
    specimen->recording = false;
    require(census && specimen->large_reads.count, "take a census");
}

void specimen_end(struct specimen *specimen)
{
    kill(specimen->process.pid, SIGKILL);
    waitpid(specimen->process.pid, NULL, 0);
    close(specimen->input);
    process_close(&specimen->process);
    classes_forget(&specimen->classes);
    vm_deinit(&specimen->vm);
    array_free(&specimen->small_reads);
    array_free(&specimen->large_reads);
}

static uint64_t word_at(const struct specimen *specimen, uint64_t address)
{
    uint64_t word = 0;
    memory_read(&specimen->process.live.memory, address, &word, sizeof word);
    return word;
}

/* Most small reads are of classes. Those of regions and threads are few, and are repeated. */
static struct wound wound_for(const struct specimen *specimen, struct damage damage)
{
    size_t count = damage.in_heap % 2 ? specimen->large_reads.count : specimen->small_reads.count;
    const struct memory_span *spans =
        damage.in_heap % 2 ? specimen->large_reads.items : specimen->small_reads.items;
    const struct memory_span *span = &spans[damage.read * count / (UINT16_MAX + 1)];
    uint64_t address = span->address + damage.word % (span->size / WORD) * WORD;
    uint64_t was = word_at(specimen, address);
    const uint64_t values[] = {
        0,
        UINT64_MAX,
        word_at(specimen, span->address + damage.operand % (span->size / WORD) * WORD),
        damage.operand * UINT64_C(0x9e3779b97f4a7c15),
        was ^ UINT64_C(1) << damage.operand % 64,
        was + (uint64_t)((damage.operand % 64 - 32) * 8),
        was + (WORD << damage.operand % 40),
        was | (uint64_t)INT32_MAX << damage.operand % 2 * 32,
    };
    return (struct wound){address, values[damage.kind % COUNT_OF(values)]};
}

struct census *specimen_read_damaged(struct specimen *specimen, const uint8_t *script, size_t size)
{
    struct damage damage;
    for (size_t i = 0; i < MIN(size / sizeof damage, SPECIMEN_WOUNDS_MAX); i++) {
        memcpy(&damage, script + i * sizeof damage, sizeof damage);
        specimen->wounds[specimen->wound_count++] = wound_for(specimen, damage);
    }
    struct census *census = take_census(specimen);
    specimen->wound_count = 0;
    forget(specimen);
    return census;
}
