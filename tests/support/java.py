"""JDKs, and the Java programs in tests/java/targets.

The default JDK is the one on PATH. The others are conda prefixes in the folder $HTT_TOOLS.
"""

import contextlib
import functools
import os
import re
import select
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.programs import TESTS, missing, need
from support.waiting import PATIENCE

SOURCES = TESTS / "java" / "targets"
DEFAULT = "default"


def in_matrix(*values):
    """Parameters of a test that only `make check-matrix` runs."""
    return pytest.param(*values, marks=pytest.mark.matrix)


def tool_prefix(name):
    folder = Path(os.environ.get("HTT_TOOLS", "/nonexistent")) / name
    return folder if folder.is_dir() else missing(f"{name} in $HTT_TOOLS")


@dataclass(frozen=True)
class Jdk:
    home: Path
    release: int

    def tool(self, name):
        return str(self.home / "bin" / name)


@functools.lru_cache(maxsize=None)
def jdk(which=DEFAULT):
    """`which` is a release, such as 21, or DEFAULT."""
    if which == DEFAULT:
        home = Path(need("javac")).resolve().parent.parent
        release = re.search(r'JAVA_VERSION="(?:1\.)?(\d+)', (home / "release").read_text())
        return Jdk(home, int(release[1]))
    prefix = tool_prefix(f"jdk{which}")
    return Jdk(prefix / "lib/jvm" if (prefix / "lib/jvm").is_dir() else prefix, which)


@functools.lru_cache(maxsize=None)
def _compiled(newer_jdk):
    """A folder of classes, which lasts as long as this process."""
    folder = tempfile.TemporaryDirectory(prefix="htt-classes-")
    os.chmod(folder.name, 0o755)
    if newer_jdk:
        command = [newer_jdk.tool("javac"), "--enable-preview", "--release", newer_jdk.release,
                   SOURCES / "Stage.java", *SOURCES.glob("newer/*.java")]
    else:
        command = [jdk().tool("javac"), "-source", "8", "-target", "8", *SOURCES.glob("*.java")]
    result = subprocess.run([*map(str, command), "-d", folder.name], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return folder


def command(main, *arguments, which=DEFAULT, flags=()):
    """The command line of a target, such as command("Crowd", 1000)."""
    chosen = jdk(which)
    newer = (SOURCES / "newer" / f"{main}.java").exists()
    if newer:
        flags = ("--enable-preview", "--enable-native-access=ALL-UNNAMED", *flags)
    # An emulated guest is given them ready made, since javac would take minutes there.
    given = None if newer else os.environ.get("HTT_JAVA_CLASSES")
    classes = given or _compiled(chosen if newer else None).name
    # The collector is the JVM's own choice unless a flag names one, and that depends on the host.
    return [chosen.tool("java"), "-Xmx256m", "-XX:+AlwaysActAsServerClassMachine",
            "-XX:+PerfDisableSharedMem", "-XX:+DisplayVMOutputToStderr", *flags, "-cp", classes,
            main, *map(str, arguments)]


class Target:
    """A running target. See Stage.java for the questions that it answers."""

    def __init__(self, process, its_jdk):
        self.process = process
        self.pid = process.pid
        self.jdk = its_jdk

    def read_line(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the JVM is silent"
        return self.process.stdout.readline().rstrip("\n")

    def ask(self, question):
        print(question, file=self.process.stdin, flush=True)
        return self.read_line()

    def cue(self):
        """Says "go", and awaits no answer: the trouble that it starts may hold that up."""
        print("go", file=self.process.stdin, flush=True)


@contextlib.contextmanager
def running(main, *arguments, which=DEFAULT, flags=(), prefix=(), ready=True):
    """Starts a target, waits until its threads are in place, and kills it at the end."""
    words = [*prefix, *command(main, *arguments, which=which, flags=flags)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as process:
        try:
            target = Target(process, jdk(which))
            if ready:
                assert target.read_line() == "ready"
            yield target
        finally:
            process.kill()
