import pytest

from support.terminal import Terminal


@pytest.fixture
def folder(tmp_path):
    """The terminal's current directory."""
    path = tmp_path / "here"
    path.mkdir()
    return path


@pytest.fixture
def terminal(own_settings, folder):
    with Terminal(folder=folder) as terminal:
        yield terminal


@pytest.fixture
def watch(terminal, scene):
    """Starts a scene with these roles, and htt on it. Returns the scene once figures show."""

    def watch_scene(*roles, options=(), **environment):
        target = scene(*roles)
        terminal.htt("-p", target.pid, "-d", "200ms", *options, **environment)
        terminal.wait_for(r"^Threads \d+:")
        return target

    return watch_scene
