"""What merging many hosts costs, and how fast a recording grows."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from measure import cpu_ms, scene, show
from support.native import serving
from support.opensearch import LOADS, running_node
from support.programs import HTT, htt
from support.terminal import Terminal
from support.waiting import wait_until

STREAMS = 50
SECONDS = 10

# Each "host" is a real `htt --serve` on this machine. ssh would be a process of its own anyway.
LOCAL = "env NODE={host}"


def fleet(carrier):
    return ["--host", ",".join(f"node{number}" for number in range(STREAMS)), "--ssh", carrier,
            "--remote-htt", str(HTT), "-d", "1s", "--timeout", "2m"]


def percent_of_a_core(pid):
    before = cpu_ms(pid)
    time.sleep(SECONDS)
    return (cpu_ms(pid) - before) / SECONDS / 10


def merge_on_screen(what, target, carrier=LOCAL):
    with Terminal() as terminal:
        terminal.htt("-p", target, *fleet(carrier))
        terminal.wait_for("HOST")
        terminal.wait_for_no("connecting")
        show(f"{STREAMS} hosts, {what}, screen", percent_of_a_core(terminal.pid), None, "%", 10)
        terminal.wait_for_no("stale|connecting", patience=0)


def merge_in_batch(what, target, carrier=LOCAL):
    with tempfile.NamedTemporaryFile() as output, subprocess.Popen(
            [HTT, "-b", "-n", "0", "-p", str(target), *fleet(carrier)], stdout=output) as merger:
        wait_until(lambda: Path(output.name).stat().st_size, "the first report")
        show(f"{STREAMS} hosts, {what}, reports", percent_of_a_core(merger.pid), None, "%", 10)
        merger.terminate()
        assert merger.wait() == 0, "a stream failed"


def served_lines(pid, **wanted):
    with serving(pid, **wanted) as next_line:
        return [next_line() for _ in range(4)]


def playing(folder, lines):
    """An --ssh that sends these lines over and over, one a second."""
    for number, line in enumerate(lines):
        Path(folder, str(number)).write_text(line)
    return f"sh -c 'while :; do for line in {folder}/*; do cat $line; sleep 1; done; done'"


def hosts():
    for threads in (100, 300):
        with scene("tick:4", f"worker:{threads - 5}") as target:
            merge_on_screen(f"{threads} threads each", target.pid)
            merge_in_batch(f"{threads} threads each", target.pid)


def cluster():
    """One machine cannot hold fifty nodes, so one's stream stands for all."""
    with running_node() as node, node.load("script"):
        for_reports = served_lines(node.pid, top=3)
        threads = json.loads(for_reports[-1])["intervals"][0]["threads"]
        hottest = max(threads, key=lambda thread: thread.get("cpu") or 0)
        for_screen = served_lines(node.pid, rows=[hottest["tid"]])
    with tempfile.TemporaryDirectory() as folder:
        merge_on_screen("loaded OpenSearch", 1, playing(folder, for_screen))
        merge_in_batch("loaded OpenSearch", 1, playing(folder, for_reports))


def recording():
    with running_node() as node:
        for kind in LOADS:
            with node.load(kind), tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "node.jsonl.gz"
                htt("-b", "-p", node.pid, "-n", 2 * SECONDS, "-d", "500ms", "--record", path)
                show(f"recording OpenSearch, {kind} searches",
                     path.stat().st_size / SECONDS * 3600 / 1e6, None, "MB/h", 100)
