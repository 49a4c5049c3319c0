"""Fixtures for the tests on JVMs."""

import contextlib

import pytest

from support import java


@pytest.fixture
def jvm():
    """Starts a Java target as support.java.running() does. It is killed when the test ends."""
    with contextlib.ExitStack() as started:
        yield lambda *words, **options: started.enter_context(java.running(*words, **options))
