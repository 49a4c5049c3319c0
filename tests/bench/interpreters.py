"""A dump of Python's threads, beside py-spy's."""

import os
import resource
import shutil
import statistics
import subprocess

from measure import show
from support.native import settle
from support.programs import HTT, missing
from support.python import DEBIANS

CROWD = """
import threading, time
def descend(depth):
    return descend(depth - 1) if depth else time.sleep(3600)
for _ in range(1000):
    threading.Thread(target=descend, args=(17,), daemon=True).start()
print("ready", flush=True)
time.sleep(3600)
"""


def cpu_ms_of(command: list[object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([str(word) for word in command], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert output.count("descend") >= 1000, f"{command[0]} left out threads"
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def python() -> None:
    path = f"{os.environ.get('HTT_TOOLS')}/py-spy/bin:{os.environ['PATH']}"
    py_spy = shutil.which("py-spy", path=path) or missing("py-spy")
    with subprocess.Popen([DEBIANS, "-c", CROWD], stdout=subprocess.PIPE) as target:
        try:
            target.stdout.readline()
            settle(target.pid)
            commands = (
                [HTT, "-p", target.pid, "-f", "jstack"],
                [py_spy, "dump", "-p", target.pid],
            )
            rounds = [[cpu_ms_of(command) for command in commands] for _ in range(7)]
        finally:
            target.kill()
    ours, theirs = map(statistics.median, zip(*rounds))
    show("CPU for a dump of 1,000 Python threads", ours, ("py-spy", theirs), "ms", 0.25)
