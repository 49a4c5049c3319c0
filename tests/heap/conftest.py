"""Fixtures for the tests of the heap census."""

import contextlib

import pytest

from support import java
from support.heap import running, xx


@pytest.fixture
def stock():
    """Starts Stock.java with steps such as "variety collect". It is killed when the test ends."""
    with contextlib.ExitStack() as started:
        def start_stock(steps, which=java.DEFAULT, options="+UseG1GC", flags=()):
            return started.enter_context(running("Stock", *steps.split(), which=which,
                                                 flags=[*xx(options), *flags]))

        yield start_stock
