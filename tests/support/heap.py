"""The programs in tests/heap/targets, and their censuses by htt and by the JDK in one form."""

import collections
import contextlib
import functools
import os
import re
import subprocess
import tempfile

from support import java
from support.programs import TESTS, reports

ROW = re.compile(r"^ *\d+: +(\d+) +(\d+)  (\S+)", re.MULTILINE)


@functools.lru_cache(maxsize=None)
def _compiled(common_classes):
    """A folder of classes, which lasts as long as this process."""
    folder = tempfile.TemporaryDirectory(prefix="htt-classes-")
    result = subprocess.run([java.jdk().tool("javac"), "-source", "8", "-target", "8", "-cp",
                             common_classes, "-d", folder.name,
                             *(TESTS / "heap" / "targets").glob("*.java")],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return folder


def command(main, *arguments, **options):
    """As support.java.command(), with these programs on the class path too."""
    words = java.command(main, *arguments, **options)
    path = words.index("-cp") + 1
    if "HTT_JAVA_CLASSES" not in os.environ:
        words[path] += f":{_compiled(words[path]).name}"
    return words


@contextlib.contextmanager
def running(main, *arguments, which=java.DEFAULT, flags=(), prefix=()):
    with subprocess.Popen([*prefix, *command(main, *arguments, which=which, flags=flags)],
                          text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            target = java.Target(process, java.jdk(which))
            assert target.read_line() == "ready"
            yield target
        finally:
            process.kill()


def xx(options):
    """["-XX:+UseG1GC", "-XX:MaxTenuringThreshold=1"] for "+UseG1GC MaxTenuringThreshold=1"."""
    # The JVM's warnings would go to the output that the test reads. JDK 8 has no -Xlog.
    return ["-XX:+UnlockExperimentalVMOptions", "-XX:+IgnoreUnrecognizedVMOptions", "-Xlog:disable",
            *(f"-XX:{each}" for each in options.split())]


def jcmd(target, *request):
    words = [target.jdk.tool("jcmd"), "-J-Xshare:auto", "-J-XX:TieredStopAtLevel=1",
             "-J-XX:+UseSerialGC", str(target.pid), *request]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def add_up(rows):
    """(instances, bytes) by class. Up to JDK 11, a lambda's name ends with an arbitrary number."""
    sums = collections.defaultdict(lambda: (0, 0))
    for instances, size, name in rows:
        name = re.sub(r"/(0x[0-9a-f]+|\d+)$", "", name)
        sums[name] = (sums[name][0] + int(instances), sums[name][1] + int(size))
    return dict(sums)


def histogram_in(text):
    """Reads the output of jmap -histo, as a script would."""
    return add_up(ROW.findall(text))


def histogram_of(census):
    return add_up((row["instances"], row["bytes"], row["name"]) for row in census["classes"])


def census(pid, *arguments, **options):
    (only,) = reports("-p", pid, "--heap", "-d", "10ms", "-s", "0", *arguments, **options)
    return only["heap"]


def row_named(rows, name):
    (row,) = [row for row in rows if row["name"] == name]
    return row
