"""Layouts against each version's own headers, and reads of running threads against known calls."""

import re
import subprocess

from support.programs import BUILD, TESTS, need
from support.python import SCRIPTS

READS = 3000


def output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def probe(*arguments):
    return output(BUILD / "tests/python/probe", *arguments).splitlines()


def test_the_layout_is_that_of_the_headers(start, python, tmp_path):
    headers = output(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").strip()
    source = TESTS / "python/offsets.c.in"
    output(need("gcc"), "-w", "-xc", f"-I{headers}", source, "-o", tmp_path / "offsets")
    expected = dict(map(str.split, output(tmp_path / "offsets").splitlines()))
    target = start(python, "-c", "print('ready', flush=True); input()")
    found = dict(map(str.split, probe(target.pid)))
    assert found == {**dict.fromkeys(found, "0"), **expected}


def calls_by_line():
    """What running.py calls on each line, as "CALLER:LINE": CALLEE."""
    calls = {}
    for number, line in enumerate((SCRIPTS / "running.py").read_text().splitlines(), 1):
        if definition := re.match(r"def (\w+)", line):
            caller = definition[1]
        elif call := re.search(r"\b([ab]\d)\(\)", line):
            calls[f"{caller}:{number}"] = call[1]
    return calls


def test_no_unmarked_frame_of_a_running_thread_is_wrong(start, python):
    """Each call here takes some 50 ns, far less than one read."""
    stacks = probe(start(python, SCRIPTS / "running.py", "chains").pid, READS)
    calls = calls_by_line()
    checked = 0
    for stack in stacks:
        certain = [frame for frame in stack.split() if not frame.startswith("~")][1:]
        assert not certain or certain[0].startswith("chains:"), stack
        for caller, callee in zip(certain, certain[1:]):
            assert calls.get(caller) == callee.partition(":")[0], stack
        checked += bool(certain)
    assert checked > READS / 2


def test_nearly_all_reads_of_real_code_are_accepted(start, python):
    stacks = probe(start(python, SCRIPTS / "running.py", "library").pid, READS)
    assert sum(stack.startswith("<module>:") for stack in stacks) >= 0.95 * READS
