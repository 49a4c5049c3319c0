"""Tests wait for conditions, never for a fixed time."""

import os
import time

# Only a failing test waits this long. An emulated guest asks for more.
PATIENCE = int(os.environ.get("HTT_PATIENCE", 60))


def wait_until(condition, what, patience=PATIENCE):
    """Returns the condition's first true result. `what` is text, or a function that gives it."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.02)
    return result
