/* The terminal: all that knows of curses, the locale and signals. There is one at most. */
#pragma once

#include <poll.h>

#include "ui/terminal/canvas.h"

#define TERMINAL_POLL_FDS 2

enum input_kind {
    INPUT_NONE,
    INPUT_KEY,
    INPUT_CLICK,
    INPUT_RESIZE,
    INPUT_END, /* the terminal is gone, or a signal asks htt to end */
};

struct input {
    enum input_kind kind;
    char key[8]; /* a character, or a name as in the keymap */
    int x, y;
};

struct terminal;

/* Whether the user's kind of terminal can show the screen. Takes up the locale too. */
bool terminal_check(struct error *error);

struct terminal *terminal_open(bool mouse, struct error *error);

/* Leaves the terminal as it was found. */
void terminal_close(struct terminal *terminal);

bool terminal_has_colour(const struct terminal *terminal);
void terminal_set_theme(struct terminal *terminal, const struct theme *theme);

/* What to give poll(2), and then, with its results, terminal_read(). */
void terminal_prepare_poll(const struct terminal *terminal, struct pollfd fds[TERMINAL_POLL_FDS]);

/* Does not wait. Call it until INPUT_NONE. Ctrl-Z takes effect in here. */
struct input terminal_read(struct terminal *terminal, struct pollfd fds[TERMINAL_POLL_FDS]);

/* A blank canvas of the terminal's size, to draw on and then show. */
struct canvas *terminal_begin(struct terminal *terminal);
void terminal_show(struct terminal *terminal);

/* The canvas that is on show. */
const struct canvas *terminal_shown(const struct terminal *terminal);

/* Has the next terminal_show() send everything. */
void terminal_invalidate(struct terminal *terminal);
