"""Fixtures for running htt and its targets with fewer rights, or behind walls."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.native import TARGETS
from support.programs import HTT, need, need_root
from support.waiting import PATIENCE


class Public:
    """Copies of the programs in a folder that any user can reach, unlike perhaps the build's."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.chmod(0o755)
        for program in (HTT, TARGETS / "scene", TARGETS / "deny"):
            shutil.copy(program, folder)

    def as_user(self, uid, program, *arguments, prefix=()):
        return [
            *prefix,
            need("setpriv"),
            f"--reuid={uid}",
            f"--regid={uid}",
            "--clear-groups",
            self.folder / program,
            *arguments,
        ]

    def output(self, *command):
        result = subprocess.run(
            [str(word) for word in command],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


@pytest.fixture
def public():
    need_root()
    with tempfile.TemporaryDirectory(prefix="htt-public-") as folder:
        yield Public(folder)
