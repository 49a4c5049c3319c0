"""What merging many hosts costs, and how fast a recording grows.

Alone: PYTHONPATH=tests /usr/bin/python3 tests/bench/streams.py [merge] [cluster] [record]
"""

import contextlib
import json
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
LOCAL = "env NODE={host}"


def fleet(carrier):
    return ["--host", ",".join(f"node{number}" for number in range(STREAMS)), "--ssh", carrier,
            "--remote-htt", str(HTT), "-d", "1s", "--timeout", "2m"]


def own_cpu(pid, seconds):
    """Percent of one core that a process uses, without its children."""
    def used():
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)

    before, began = used(), time.monotonic_ns()
    time.sleep(seconds)
    return 100 * (used() - before) / (time.monotonic_ns() - began)


def merging_on_screen(target, seconds, carrier=LOCAL):
    with Terminal() as terminal:
        terminal.htt("-p", target, *fleet(carrier))
        terminal.wait_for("HOST")
        terminal.wait_for_no("connecting")
        percent = own_cpu(terminal.pid, seconds)
        terminal.wait_for_no("stale|connecting", patience=0)
        return percent


def merging_in_batch(target, seconds, carrier=LOCAL):
    with tempfile.NamedTemporaryFile() as output, subprocess.Popen(
            [HTT, "-b", "-n", "0", "-p", str(target), *fleet(carrier)], stdout=output) as htt_b:
        wait_until(lambda: Path(output.name).stat().st_size, "the first report")
        percent = own_cpu(htt_b.pid, seconds)
        htt_b.terminate()
        assert htt_b.wait() == 0, "a stream failed"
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


def served_lines(pid, count, **wanted):
    request = {"targets": str(pid), "interval_ns": 10**9, "snapshots": 10, **wanted}
    with subprocess.Popen([HTT, "--serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as server:
        print(json.dumps({"version": 1, "request": request}), file=server.stdin, flush=True)
        return [server.stdout.readline() for _ in range(count)]


def playing(folder, lines):
    """An --ssh that sends these lines over and over, one a second."""
    for number, line in enumerate(lines):
        Path(folder, str(number)).write_text(line)
    return f"sh -c 'while :; do for line in {folder}/*; do cat $line; sleep 1; done; done'"


def measure_cluster(seconds=10):
    """As measure_merging(). One machine cannot hold fifty nodes, so one's stream stands for all."""
    with running_node() as node, node.load("script"):
        for_reports = served_lines(node.pid, 4, top=3)
        threads = json.loads(for_reports[-1])["intervals"][0]["threads"]
        hottest = max(threads, key=lambda thread: thread.get("cpu") or 0)
        for_screen = served_lines(node.pid, 4, rows=[hottest["tid"]])
    what = f"{STREAMS} streams of a loaded OpenSearch node"
    with tempfile.TemporaryDirectory() as folder:
        on_screen = merging_on_screen(1, seconds, playing(folder, for_screen))
        in_batch = merging_in_batch(1, seconds, playing(folder, for_reports))
    return {f"{what}, on screen": on_screen, f"{what}, text reports": in_batch}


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


def main(names=()):
    benchmarks = {"merge": (measure_merging, "% of a core"),
                  "cluster": (measure_cluster, "% of a core"),
                  "record": (measure_recording, " MB an hour")}
    for measure, unit in (benchmarks[name] for name in names or benchmarks):
        for what, figure in measure().items():
            print(f"{what}: {figure:.1f}{unit}")


if __name__ == "__main__":
    main(sys.argv[1:])
