/*
 * deep steady|switching: runs under more stack than perf copies. A switching one comes there from
 * left() and right() in turn. Their frames are alike, and the leaf's name tells which it was.
 */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#define FRAME __attribute__((noinline, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define DEPTH 1000

static void (*volatile leaf)(void);

FRAME static void under_left(void)
{
    for (int i = 0; i < 3000000; i++)
        KEEP(i);
}

FRAME static void under_right(void)
{
    for (int i = 0; i < 5000000; i++)
        KEEP(i);
}

FRAME static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    char locals[128];
    if (depth > 1)
        descend(depth - 1);
    else
        leaf();
    KEEP(locals);
}

FRAME static void left(void)
{
    leaf = under_left;
    descend(DEPTH);
    KEEP(0);
}

FRAME static void right(void)
{
    leaf = under_right;
    descend(DEPTH);
    KEEP(0);
}

int main(int argc, char **argv)
{
    bool switching = argc > 1 && strcmp(argv[1], "switching") == 0;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    puts("ready");
    fflush(stdout);
    for (;;) {
        left();
        if (switching)
            right();
    }
}
