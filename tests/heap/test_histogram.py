"""The class histogram, against the JDK's own and against what the target is known to hold."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.heap import census, command, histogram_in, histogram_of, jcmd, row_named, xx
from support.java import DEFAULT
from support.programs import BUILD, HTT, htt, reports
from support.waiting import PATIENCE, wait_until

KEEPERS = 200_000
PLAIN = "-UseCompressedOops -UseCompressedClassPointers"
WIDE = "HeapBaseMinAddress=80g ObjectAlignmentInBytes=16"
COMPACT = "+UseCompactObjectHeaders"
CMS = "+UseConcMarkSweepGC"
JDKS = [8, 11, DEFAULT, 21, 25]


def configurations(usual, others):
    """Those that always run, and those that only `make check-matrix` does."""
    return pytest.mark.parametrize("which, options", [
        *usual, *(pytest.param(*each, marks=pytest.mark.matrix) for each in others
                  if each not in usual)])


def without_fillers(histogram, release):
    """To make a heap walkable for itself, the JVM plugs the threads' allocation buffers."""
    return {name: amounts for name, amounts in histogram.items()
            if "Filler" not in name and (name != "[I" or release >= 21)}


def assert_equals_jmap(target):
    def histograms():
        theirs = histogram_in(jcmd(target, "GC.class_histogram", "-all"))
        heap = census(target.pid)
        assert not heap["approximate"] and not heap["eden_left_out"], heap["notes"]
        return [without_fillers(each, target.jdk.release) for each in (histogram_of(heap), theirs)]

    # A JVM that has just started or been attached to may still allocate a little.
    for _ in range(3):
        ours, theirs = histograms()
        if ours == theirs:
            break
    assert ours == theirs
    assert len(ours) > 200
    return ours


@configurations(
    [(8, CMS), (11, f"+UseParallelGC {PLAIN}"), (DEFAULT, "+UseG1GC"), (21, f"+UseSerialGC {WIDE}"),
     (25, f"+UseG1GC {COMPACT}")],
    [*((which, f"+Use{name}GC {more}".strip()) for which in JDKS
       for name in ("G1", "Parallel", "Serial") for more in ("", PLAIN)),
     (8, f"{CMS} {PLAIN}"), (11, CMS), (8, f"+UseG1GC {WIDE}"), (DEFAULT, f"+UseG1GC {WIDE}"),
     (25, f"+UseParallelGC {COMPACT}"), (25, f"+UseSerialGC {COMPACT} -UseCompressedOops"),
     (DEFAULT, "+UseG1GC -UseTLAB"), (DEFAULT, "+UseG1GC G1HeapRegionSize=16m"),
     (DEFAULT, "+UseEpsilonGC InitialHeapSize=256m MaxHeapSize=512m +AlwaysPreTouch")])
def test_a_quiet_heap_equals_jmaps(stock, which, options):
    # The second part leaves objects in every space, and eden full of dead ones from before.
    target = stock("variety collect age holders", which, options, ["-Xmn24m"])
    assert assert_equals_jmap(target)["Stock$Keeper"][0] == KEEPERS


@configurations([(DEFAULT, "+UseG1GC")], [(which, "+UseG1GC") for which in JDKS])
def test_what_a_marking_found_dead_is_not_counted(stock, which, options):
    # Young collections promote everything, and System.gc() then only marks.
    target = stock("variety age halve collect", which,
                   f"{options} +ExplicitGCInvokesConcurrent MaxTenuringThreshold=0", ["-Xmn16m"])
    assert assert_equals_jmap(target)["Stock$Keeper"][0] == KEEPERS // 2


MIXED = ("+UseG1GC MaxTenuringThreshold=1 -G1UseAdaptiveIHOP InitiatingHeapOccupancyPercent=0 "
         "G1HeapWastePercent=0 G1MixedGCLiveThresholdPercent=100")


@configurations([(DEFAULT, MIXED)],
                [*((which, MIXED) for which in JDKS), (25, f"{MIXED} {COMPACT}"), (8, CMS),
                 (DEFAULT, "+UseParallelGC"), (25, "+UseSerialGC")])
def test_long_lived_objects_are_counted_once_while_collections_move_them(stock, which, options):
    target = stock("variety fill=40 collect churn", which, options, ["-Xmn8m"])
    keepers = KEEPERS + 40 * 24576
    heaps = [each["heap"] for each in reports("-p", target.pid, "--heap", "-n", 6, "-d", "100ms",
                                              "-s", 0)]
    exact = [heap for heap in heaps if not heap["approximate"]]
    assert exact or options == CMS, heaps[0]["notes"]
    for heap in heaps if options == CMS else exact:
        assert row_named(heap["classes"], "Stock$Keeper")["instances"] == pytest.approx(
            keepers, rel=0.001)


def resident(pid, kinds="Anon|Shmem|File"):
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(rf"Rss(?:{kinds}):\s+(\d+)", status))) << 10


@configurations([(DEFAULT, "+UseShenandoahGC"), (25, "+UseZGC")],
                [(11, "+UseZGC"), (DEFAULT, "+UseZGC"), (21, "+UseZGC"), (21, "+UseShenandoahGC"),
                 (21, "+UseZGC +ZGenerational"), (25, f"+UseZGC {COMPACT}"),
                 (25, "+UseShenandoahGC ShenandoahGCMode=generational")])
def test_concurrent_collectors_are_approximate_and_take_no_more_memory(stock, which, options):
    target = stock("variety holders collect", which, options, ["-Xmx2g", "-Xms64m"])
    own = resident(target.pid, "Anon|Shmem")
    # Walking stacks maps cached pages of the libraries, 2 MiB at a time on some file systems.
    reports("-p", target.pid, "-d", "50ms")
    before = resident(target.pid)
    heap = census(target.pid, "--holders", "Stock$Linked")
    assert resident(target.pid) - before < 4 << 20
    assert 0 < own and resident(target.pid, "Anon|Shmem") - own < 1 << 20
    assert heap["approximate"] and "moves objects" in heap["notes"][0]
    assert row_named(heap["classes"], "Stock$Keeper")["instances"] == pytest.approx(KEEPERS,
                                                                                    rel=0.001)
    assert row_named(heap["classes"], "[J")["bytes"] == pytest.approx(8 * 2_070_000, rel=0.01)
    assert heap["holders"][0]["path"][0] == "static Stock.queue"


def test_a_stopped_jvm_is_counted_and_stays_stopped(stock):
    target = stock("variety")
    os.kill(target.pid, signal.SIGSTOP)
    stat = Path(f"/proc/{target.pid}/stat")
    wait_until(lambda: ") T " in stat.read_text(), "the stop")
    assert row_named(census(target.pid)["classes"], "Stock$Keeper")["instances"] == KEEPERS
    assert ") T " in stat.read_text()


@configurations([(DEFAULT, "+UseParallelGC"), (DEFAULT, "+UseG1GC")],
                [(8, "+UseSerialGC"), (11, "+UseG1GC"), (25, f"+UseG1GC {COMPACT}")])
def test_back_to_back_full_collections_give_an_approximate_answer(stock, which, options):
    target = stock("variety holders collect storm", which, f"{options} ParallelGCThreads=1")
    heap = census(target.pid, "--holders", "Keeper")
    assert heap["holders"][0]["path"][0] == "static Stock.keepers"
    # Several, since a collection can end at any point of the walk.
    for each in [heap, *(census(target.pid) for _ in range(3))]:
        counted = row_named(each["classes"], "Stock$Keeper")["instances"]
        assert counted == pytest.approx(KEEPERS, rel=0.05 if each["approximate"] else 0)


def test_a_census_causes_no_safepoint(stock, tmp_path):
    log = tmp_path / "safepoints"
    target = stock("holders", options="+UseG1GC +UnlockDiagnosticVMOptions "
                   "GuaranteedSafepointInterval=0", flags=[f"-Xlog:safepoint:file={log}"])
    before = log.read_text()
    assert census(target.pid, "--holders", "Session")["holders"]
    assert log.read_text() == before
    jcmd(target, "GC.class_histogram", "-all")
    assert "GC_HeapInspection" in log.read_text()


def test_later_censuses_have_the_growth_since_the_first(stock, start):
    target = stock("holders collect")
    watcher = start(HTT, "-p", target.pid, "--heap", "-f", "json", "-n", 0, "-d", "100ms", "-s", 0,
                    ready=False)

    def next_census():
        return json.loads(watcher.stdout.readline())["heap"]

    first = next_census()
    assert {row["bytes_growth"] for row in first["classes"]} == {None}
    for leaks in (1, 2):
        target.ask("go")
        heap = wait_until(lambda: (heap := next_census()) and row_named(
            heap["classes"], "Stock$Session")["instances_growth"] == 1000 * leaks and heap,
            "the growth")
        assert heap["growth_since"] == first["time"]
        assert row_named(heap["classes"], "Stock$Session")["bytes_growth"] == 16_000 * leaks
        assert row_named(heap["loaders"], "Loader") == {
            "name": "Loader", "count": 50 + 10 * leaks, "classes": 50 + 10 * leaks,
            "count_growth": 10 * leaks}


def test_growth_leaves_eden_out(stock):
    target = stock("collect holders", flags=["-Xmn128m"])
    _, second = reports("-p", target.pid, "--heap", "-n", 2, "-d", "10ms")
    sessions = row_named(second["heap"]["classes"], "Stock$Session")
    assert (sessions["instances"], sessions["eden_instances"]) == (10_000, 10_000)
    assert sessions["instances_growth"] == 0


def test_the_text_is_read_as_jmaps_is_and_a_recording_replays_it(stock, tmp_path):
    target = stock("holders collect")
    recording = tmp_path / "heap.jsonl"
    theirs = jcmd(target, "GC.class_histogram", "-all")
    text = htt("-p", target.pid, "--holders", "Session", "-d", "10ms", "-n", 1, "--record",
               recording).stdout
    for line in theirs.splitlines()[1:3]:
        assert " ".join(line.split()[:5]).strip("-") in " ".join(text.split())
    session = re.search(r":.*  Stock\$Session$", theirs, re.MULTILINE)[0]
    assert f"{session}\n" in text
    assert "The row of [I includes the fillers" in text
    assert "%  static Stock.sessions > java.util.HashMap.table" in text

    (replayed,) = reports("--replay", recording)
    assert histogram_of(replayed["heap"]) == histogram_in(text)
    section = text[text.index("Heap census"):]
    assert htt("--replay", recording).stdout.endswith(section)
    capture = tmp_path / "capture.json"
    capture.write_text(json.dumps(replayed) + "\n")
    assert htt("--replay", capture).stdout.endswith(section)


def test_a_host_sends_its_census(stock):
    target = stock("holders collect")
    # The "host" is a real `htt --serve`, reached without ssh.
    heap = census(target.pid, "--holders", "Linked", "--host", "node", "--ssh", "env NODE={host}",
                  "--remote-htt", HTT, "--timeout", "1m")
    assert row_named(heap["classes"], "Stock$Session")["instances"] == 10_000
    assert heap["holders"][0]["path"][0] == "static Stock.queue"


def test_a_trigger_takes_the_census_when_it_fires(stock):
    target = stock("variety collect churn", options="+UseSerialGC")
    (*_, fired) = reports("-p", target.pid, "--heap", "--when", "heap>1", "-d", "100ms", "-s", 0)
    assert row_named(fired["heap"]["classes"], "Stock$Keeper")["instances"] == KEEPERS


def test_formats_without_a_place_for_it_are_refused():
    me = os.getpid()
    assert "no place for the heap" in htt("-p", me, "--heap", "-f", "es", status=2).stderr
    assert "too long" in htt("-p", me, "--holders", "x" * 600, status=2).stderr


@configurations([(DEFAULT, "+UseG1GC")],
                [(8, CMS), (11, "+UseParallelGC"), (21, "+UseShenandoahGC"), (25, "+UseZGC"),
                 (25, f"+UseG1GC {COMPACT}")])
def test_the_walker_survives_damage_and_keeps_to_its_limits(which, options):
    words = command("Stock", "holders", "collect", which=which, flags=xx(options))
    result = subprocess.run([BUILD / "tests/heap/test_walker", *words], capture_output=True,
                            text=True, timeout=PATIENCE * 3)
    assert result.returncode == 0, result.stdout + result.stderr
