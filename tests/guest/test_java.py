"""Java under emulation, where a sample is too dear for the hundreds that tests/java takes."""

import collections
import json
import subprocess
from pathlib import Path

import pytest
from support import java
from support.java_dump import assert_resting_threads_match, java_names, jstack
from support.programs import HTT, report, thread_named

RELEASES = sorted(int(home.name.split("-")[1]) for home in Path("/usr/lib/jvm").glob("java-??-*"))

# Only Busy$Right.take stays interpreted, so that calls go each way between the two kinds of frame.
MIXED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Busy*::*",
         "-XX:CompileCommand=exclude,Busy$Right::take"]
CHAINS = [
    ["Busy.leftLeaf", "Busy$Left.take", "Busy.round", "Busy.calls", "Busy.work"],
    ["Busy.rightLeaf", "Busy.rightBranch", "Busy$Right.take", "Busy.round", "Busy.calls",
     "Busy.work"],
    ["Busy$Straight.take", "Busy.round", "Busy.calls", "Busy.work"],
]
SAMPLES = 100


@pytest.mark.parametrize("release", RELEASES)
def test_threads_at_rest_are_as_jstack_has_them(release):
    with java.running("Resting", which=release, flags=["-Xbatch"]) as target:
        interval = report(target.pid, "-s", "1")
        dump = jstack(target.jdk, target.pid)
    assert assert_resting_threads_match(interval, dump, dump) >= 22
    holder = thread_named(interval, "holder")["tid"]
    for waiter in ("enters", "locks"):
        assert thread_named(interval, waiter)["blocked_by"] == holder


@pytest.mark.parametrize("release", RELEASES)
def test_samples_have_only_calls_that_the_program_makes(release, start):
    stacks = []
    with java.running("Busy", "calls", which=release, flags=MIXED) as target:
        watcher = start(HTT, "-p", target.pid, "-f", "json", "-N", "all", "-s", 30, "-d", "2s",
                        "-n", 100, ready=False, stdin=subprocess.DEVNULL)
        while len(stacks) < SAMPLES:
            thread = thread_named(json.loads(watcher.stdout.readline()), "busy")
            stacks += [thread["stacks"][i] for i in thread["order"] if thread["sampled"]]
    whole = [java_names(stack) for stack in stacks if not stack["truncated"]]
    assert len(whole) >= 0.9 * len(stacks), [stack for stack in stacks if stack["truncated"]][:3]
    tops = collections.Counter(names[0] for names in whole)
    assert len(tops) >= 3, tops
    for names in whole:
        calls = names[: names.index("Busy.work") + 1]
        assert any(chain[-len(calls):] == calls for chain in CHAINS), names
        assert names[-1] == "java.lang.Thread.run"
