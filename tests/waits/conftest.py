"""Fixtures for the tests of waits. A search for peers reads every process, so each test has a PID
namespace to itself."""

import pytest

from support.namespace import Namespace
from support.native import TARGETS, settle


@pytest.fixture
def box(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Namespace() as namespace:
        yield namespace


@pytest.fixture(params=["debug-symbols", "no-debug-symbols"])
def any_libc(request, box):
    """Users do not have libc's debug symbols, with which its inner functions have names."""
    if request.param == "no-debug-symbols":
        box.run("sh", "-c", "[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug")


@pytest.fixture
def waits(box):
    """Starts a scene of tests/targets/waits, and waits until its threads sleep."""

    def start_scene(*scene):
        target = box.start(TARGETS / "waits", *scene)
        settle(target.outer)
        return target

    return start_scene


@pytest.fixture
def look(box):
    """One report of every thread."""
    return lambda pid, *more: box.reports("-p", pid, "-N", "all", "-i", "-d", "100ms", *more)[0]
