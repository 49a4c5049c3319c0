"""Fixtures for the tests of recordings and hosts."""

import json
import queue
import subprocess
import threading
import time

import pytest

from support.programs import HTT
from support.sshd import Site
from support.waiting import PATIENCE


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as started:
        yield started


class Stream:
    """A running htt, and the JSON lines that it prints."""

    def __init__(self, arguments):
        self.process = subprocess.Popen([str(word) for word in (HTT, *arguments)], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE)
        self.lines = queue.Queue()
        self.reader = threading.Thread(target=lambda: list(map(self.lines.put,
                                                               self.process.stdout)))
        self.reader.start()

    def send(self, line):
        self.process.stdin.write(json.dumps(line) + "\n")
        self.process.stdin.flush()

    def next(self, condition=lambda _: True):
        deadline = time.monotonic() + PATIENCE
        while True:
            line = json.loads(self.lines.get(timeout=deadline - time.monotonic()))
            if condition(line):
                return line

    def finish(self):
        """Ends it as Ctrl-C would. Gives its exit status and its messages."""
        self.process.terminate()
        return self.process.wait(PATIENCE), self.process.stderr.read()


@pytest.fixture
def stream():
    started = []

    def start_stream(*arguments):
        started.append(Stream(arguments))
        return started[-1]

    yield start_stream
    for each in started:
        with each.process:
            each.process.kill()
            each.reader.join()
