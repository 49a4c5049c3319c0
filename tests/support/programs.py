"""Finding and running htt, and the programs that it watches."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.waiting import PATIENCE

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("HTT_BUILD", TESTS.parent / ".build"))
HTT = BUILD / "htt"


def missing(what):
    """Something that a test needs is not here: a failure in CI, elsewhere a visible skip."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def need(program):
    return shutil.which(program) or missing(program)


def need_root():
    if os.geteuid() != 0:
        missing("root")


def htt(*arguments, status=0, prefix=(), **options):
    """Runs htt to its end, and checks the exit status."""
    command = [str(word) for word in (*prefix, HTT, *arguments)]
    options.setdefault("timeout", PATIENCE * 2)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == status, f"{command}: {result.returncode}\n{result.stderr}"
    return result


def reports(*arguments, **options):
    """The JSON objects that htt prints."""
    output = htt("-f", "json", *arguments, **options).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def report(pid, *arguments, **options):
    """One JSON report with every thread in it."""
    (only,) = reports("-p", pid, "-N", "all", "-i", *arguments, **options)
    return only


def thread_named(interval, name):
    found = [thread for thread in interval["threads"] if thread["name"] == name]
    assert len(found) == 1, f"{name} among {[thread['name'] for thread in interval['threads']]}"
    return found[0]


def frame_names(stack):
    """Innermost first, without the kernel's."""
    return [frame["name"] for frame in stack["frames"] if frame["kind"] != "kernel"]
