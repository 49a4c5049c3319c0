"""What merging many hosts costs, and how fast a recording grows.

Alone: PYTHONPATH=tests /usr/bin/python3 tests/bench/streams.py [merge] [record]
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.opensearch import LOADS, running_node
from support.programs import BUILD, HTT, htt
from support.terminal import Terminal
from support.waiting import wait_until

STREAMS = 50

# Each "host" is a real `htt --serve` on this machine. ssh would be a process of its own anyway.
FLEET = ["--host", ",".join(f"node{number}" for number in range(STREAMS)),
         "--ssh", "env NODE={host}", "--remote-htt", str(HTT), "-d", "1s", "--timeout", "2m"]


def own_cpu(pid, seconds):
    """Percent of one core that a process uses, without its children."""
    def used():
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)

    before, began = used(), time.monotonic_ns()
    time.sleep(seconds)
    return 100 * (used() - before) / (time.monotonic_ns() - began)


def merging_on_screen(target, seconds):
    with Terminal() as terminal:
        terminal.htt("-p", target, *FLEET)
        terminal.wait_for("HOST")
        terminal.wait_for_no("connecting")
        percent = own_cpu(terminal.pid, seconds)
        terminal.wait_for_no("stale|connecting", patience=0)
        return percent


def merging_in_batch(target, seconds):
    with tempfile.NamedTemporaryFile() as output, subprocess.Popen(
            [HTT, "-b", "-n", "0", "-p", str(target), *FLEET], stdout=output) as merger:
        wait_until(lambda: Path(output.name).stat().st_size, "the first report")
        percent = own_cpu(merger.pid, seconds)
        merger.terminate()
        assert merger.wait() == 0, "a stream failed"
        return percent


@contextlib.contextmanager
def server_of(threads):
    roles = ["tick:4", f"worker:{threads - 5}"]
    with subprocess.Popen([BUILD / "tests/targets/scene", *roles], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as scene:
        scene.stdout.readline()
        yield scene.pid


def measure_merging(seconds=10):
    """{what: percent of a core}. The aim is under 10."""
    results = {}
    for threads in (100, 300):
        with server_of(threads) as pid:
            what = f"{STREAMS} streams of {threads} threads"
            results[f"{what}, on screen"] = merging_on_screen(pid, seconds)
            results[f"{what}, text reports"] = merging_in_batch(pid, seconds)
    return results


def megabytes_an_hour(pid, interval, seconds):
    count = round(seconds / interval)
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder) / "node.jsonl.gz"
        htt("-b", "-p", pid, "-d", interval, "-n", count, "--record", recording)
        return recording.stat().st_size / (count * interval) * 3600 / 1e6


def measure_recording(seconds=10):
    """{what: compressed MB an hour}. The aim is under 100."""
    results = {}
    with running_node() as node:
        for kind in LOADS:
            with node.load(kind):
                for interval in (1, 0.5):
                    what = f"recording OpenSearch under {kind} searches, every {interval}s"
                    results[what] = megabytes_an_hour(node.pid, interval, seconds)
    return results


def main(names):
    benchmarks = {"merge": (measure_merging, "% of a core"),
                  "record": (measure_recording, " MB an hour")}
    for measure, unit in (benchmarks[name] for name in names or benchmarks):
        for what, figure in measure().items():
            print(f"{what}: {figure:.1f}{unit}")


if __name__ == "__main__":
    main(sys.argv[1:])
