"""Fixtures for the tests on JVMs."""

import contextlib
import json

import pytest

from support import java
from support.programs import HTT


@pytest.fixture
def jvm():
    """Starts a Java target as support.java.running() does. It is killed when the test ends."""
    with contextlib.ExitStack() as started:
        yield lambda *words, **options: started.enter_context(java.running(*words, **options))


@pytest.fixture
def watch(start):
    """Starts htt on a process, and gives a function that returns its next interval."""
    def start_watching(pid, *arguments):
        watcher = start(HTT, "-p", pid, "-f", "json", "-N", "all", "-d", "200ms", "-n", 0,
                        *arguments, ready=False)
        return lambda: json.loads(watcher.stdout.readline())

    return start_watching
