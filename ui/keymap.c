#include "ui/keymap.h"

#include <string.h>

#include "base/alloc.h"

const struct binding keymap[] = {
    {ACTION_OPEN, "Views", {"Enter"}, "open the row: a thread's stacks, a pool, a frame's callers"},
    {ACTION_TURN, NULL, {"Tab"}, "turn to the call tree, merged stacks or flame graph"},
    {ACTION_POOLS, NULL, {"p"}, "pools: threads folded by name"},
    {ACTION_FRAMES, NULL, {"f"}, "hot frames across all threads"},
    {ACTION_LOCKS, NULL, {"l"}, "locks, with their holders and waiters"},
    {ACTION_HOLDER, NULL, {"o"}, "the stack of the thread that holds this one up"},
    {ACTION_PROCESSES, NULL, {"H"}, "hosts and processes"},
    {ACTION_FINDINGS, NULL, {"e"}, "explain: findings, and notes on what htt cannot see"},
    {ACTION_HELP, NULL, {"?", "h", "F1"}, "this help"},
    {ACTION_BACK, NULL, {"Esc"}, "clear the filter, or go back"},
    {ACTION_CLOSE, NULL, {"q"}, "go back; quit from the list"},
    {ACTION_QUIT, NULL, {"Q", "F10", "Ctrl-C"}, "quit"},

    {ACTION_CPU, "Sorting and filtering", {"c"}, "rank by CPU, with stacks from on the CPU"},
    {ACTION_WAIT, NULL, {"w"}, "rank by wait, with stacks from while waiting"},
    {ACTION_BLOCK, NULL, {"b"}, "rank by block, with stacks from while blocked"},
    {ACTION_MEM, NULL, {"m"}, "rank by bytes allocated (on a JVM)"},
    {ACTION_SORT_LEFT, NULL, {"<"}, "sort by the column to the left"},
    {ACTION_SORT_RIGHT, NULL, {">", "F6"}, "sort by the column to the right"},
    {ACTION_REVERSE, NULL, {"R", "I"}, "reverse the order"},
    {ACTION_IDLE, NULL, {"i"}, "show or hide idle threads"},
    {ACTION_FILTER, NULL, {"/", "F3", "F4"}, "filter by name or frame"},

    {ACTION_UP, "Moving", {"Up", "k"}, "up"},
    {ACTION_DOWN, NULL, {"Down", "j"}, "down"},
    {ACTION_PAGE_UP, NULL, {"PgUp"}, "a page up"},
    {ACTION_PAGE_DOWN, NULL, {"PgDn"}, "a page down"},
    {ACTION_FIRST, NULL, {"g", "Home"}, "to the top, and stay there as rows reorder"},
    {ACTION_LAST, NULL, {"G", "End"}, "to the bottom"},
    {ACTION_LEFT, NULL, {"Left"}, "one interval back; in the flame graph, left"},
    {ACTION_RIGHT, NULL, {"Right"}, "one interval on; in the flame graph, right"},

    {ACTION_PAUSE, "Time", {"Space", "Z"}, "pause, or go on"},
    {ACTION_SLOWER, NULL, {"+", "="}, "a longer interval"},
    {ACTION_FASTER, NULL, {"-"}, "a shorter interval"},
    {ACTION_EARLIER, NULL, {","}, "one interval back"},
    {ACTION_LATER, NULL, {"."}, "one interval on"},
    {ACTION_MUCH_EARLIER, NULL, {"["}, "a tenth of the timeline back"},
    {ACTION_MUCH_LATER, NULL, {"]"}, "a tenth of the timeline on"},
    {ACTION_NEXT_PEAK, NULL, {"n"}, "the next peak of a recording"},
    {ACTION_PREVIOUS_PEAK, NULL, {"N"}, "the previous peak of a recording"},

    {ACTION_SAVE, "Saving and looks", {"s"}, "save this view's threads to htt-PID-TIME.txt"},
    {ACTION_SAVE_ALL, NULL, {"S"}, "save all threads, as text and JSON"},
    {ACTION_PREVIEW, NULL, {"d"}, "show or hide the stacks beside or below the list"},
    {ACTION_WRAP, NULL, {"v"}, "stacks in full: wrap long frames, fold nothing"},
    {ACTION_THEME, NULL, {"t"}, "the next theme"},
    {ACTION_REDRAW, NULL, {"Ctrl-L"}, "repaint the screen"},
};

const size_t keymap_count = COUNT_OF(keymap);

enum action keymap_action(const char *key)
{
    for (size_t i = 0; i < keymap_count; i++)
        for (size_t k = 0; k < BINDING_KEYS_MAX && keymap[i].keys[k]; k++)
            if (strcmp(keymap[i].keys[k], key) == 0)
                return keymap[i].action;
    return ACTION_NONE;
}

const char *keymap_key(enum action action)
{
    for (size_t i = 0; i < keymap_count; i++)
        if (keymap[i].action == action)
            return keymap[i].keys[0];
    return "";
}
