/*
 * Loads each library named by a line of input in the place of the one before, and computes in its
 * function `enter`. With arguments, it goes round those libraries for ever, on short-lived threads.
 * Compiled with -DPLUGIN=NAME, this is such a library, which computes in a function of that name.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifdef PLUGIN

void enter(const atomic_int *staying);

__attribute__((noinline)) static void PLUGIN(const atomic_int *staying)
{
    while (*staying)
        continue;
}

void enter(const atomic_int *staying)
{
    PLUGIN(staying);
    __asm__ volatile("");
}

#else

static atomic_int staying;

static void *visit(void *library)
{
    void (*enter)(const atomic_int *);
    *(void **)&enter = dlsym(library, "enter");
    prctl(PR_SET_NAME, "plugin");
    enter(&staying);
    return NULL;
}

static void swap_in(const char *path)
{
    static void *library;
    static pthread_t visitor;
    if (library) {
        staying = 0;
        pthread_join(visitor, NULL);
        dlclose(library);
    }
    library = dlopen(path, RTLD_NOW);
    staying = 1;
    if (!library || pthread_create(&visitor, NULL, visit, library) != 0)
        exit(1);
}

_Noreturn static void go_round(char **paths, int count)
{
    for (int turn = 0;; turn = (turn + 1) % count) {
        swap_in(paths[turn]);
        usleep(30000);
    }
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    if (argc > 1)
        go_round(argv + 1, argc - 1);
    for (char line[4096]; fgets(line, sizeof line, stdin); puts("loaded")) {
        line[strcspn(line, "\n")] = '\0';
        swap_in(line);
    }
    return 0;
}

#endif
