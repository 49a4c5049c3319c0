"""Summing up a long recording of OpenSearch."""

import gzip
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from measure import show
from support.opensearch import LOADS, running_node
from support.programs import HTT, htt

INTERVAL_MS = 500
INTERVALS_PER_LOAD = 30


def stretch(lines, seconds, path):
    """Repeats a short recording. Real stacks do not all repeat, so each time one frame near the top
    of every other stack is changed: nearly half of all the stacks are then new."""
    chance = random.Random(1)
    start = json.loads(lines[0])["intervals"][0]["time"]
    with gzip.open(path, "wt", compresslevel=1) as file:
        for number in range(seconds * 1000 // INTERVAL_MS):
            line = json.loads(lines[number % len(lines)])
            line["intervals"][0].update(time=start + number * INTERVAL_MS, interval_ms=INTERVAL_MS)
            for stack in line["stacks"][::2]:
                if frames := stack["frames"]:
                    frames[chance.randrange(min(len(frames), 8))] = chance.randrange(
                        len(line["frames"]))
            print(json.dumps(line, separators=(",", ":")), file=file)
    return path


def cost(*arguments):
    """Wall seconds, CPU seconds and peak MiB of one run."""
    began = time.perf_counter()
    with subprocess.Popen([HTT, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def sum_up(lines, folder):
    hour = stretch(lines, 3600, folder / "hour.gz")
    wall, cpu, memory = cost("--replay", hour, "--summary")
    show("summary of an hour of OpenSearch", wall, ("recorded", 3600), "s", 1 / 200)
    show("its CPU time", cpu, None, "s", None)
    show("its peak memory", memory, None, "MiB", 128)
    page = folder / "page.html"
    show("peak memory for an hour as html", cost("--replay", hour, "-fhtml", "-o", page)[2], None,
         "MiB", 128)
    htt("--replay", hour, "--to", "+10m", "-f", "html", "-o", page)
    show("ten minutes as html", page.stat().st_size / 1e6, None, "MB", 2)


def summary():
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        with running_node() as node:
            for kind in LOADS:
                with node.load(kind):
                    path = Path(folder, kind)
                    htt("-b", "-p", node.pid, "-n", INTERVALS_PER_LOAD, "--record", path)
                    lines += path.read_text().splitlines()
        sum_up(lines, Path(folder))
