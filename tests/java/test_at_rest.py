"""Threads at rest, against each JDK's own jstack and management beans."""

import pytest

from support import java
from support.java import DEFAULT
from support.java_dump import (assert_resting_threads_match, java_frames, java_names, jstack,
                               only_stack)
from support.programs import htt, report, thread_named

PLAIN = "-UseCompressedOops -UseCompressedClassPointers"
# A heap that compressed pointers reach only by way of a base and a wider shift.
BASED = "HeapBaseMinAddress=80g ObjectAlignmentInBytes=16 +PreserveFramePointer"

MATRIX = {
    8: ["+UseParallelGC", f"+UseG1GC {BASED}", f"+UseSerialGC {PLAIN}", "+UseConcMarkSweepGC"],
    11: ["+UseG1GC", f"+UseParallelGC {PLAIN}", "+UseSerialGC -CompactStrings",
         "+UseConcMarkSweepGC", "+UseZGC"],
    DEFAULT: ["+UseG1GC", f"+UseParallelGC {PLAIN} -TieredCompilation",
              "+UseSerialGC TieredStopAtLevel=1", f"+UseShenandoahGC {BASED}", "+UseZGC",
              "+UseEpsilonGC InitialHeapSize=256m +AlwaysPreTouch"],
    21: ["+UseG1GC", f"+UseParallelGC {PLAIN} LockingMode=2", "+UseSerialGC", "+UseShenandoahGC",
         "+UseZGC", "+UseZGC +ZGenerational LockingMode=2"],
    25: ["+UseG1GC", "+UseG1GC +UseCompactObjectHeaders", "+UseParallelGC -UseCompressedOops",
         "+UseSerialGC LockingMode=1", "+UseShenandoahGC ShenandoahGCMode=generational",
         "+UseZGC", "+UseZGC +UseCompactObjectHeaders"],
}

MAILBOX = "Resting$Mailbox"
LOCKS = "java.util.concurrent.locks"

# For each thread: its reason, and if that is a lock, its name and its holder.
REASONS = {
    "sleeps": ("sleep", None, None),
    "parks": ("park", None, None),
    "takes": ("condition", None, None),
    "latch": ("park", None, None),
    "semaphore": ("park", None, None),
    "waits": ("Object.wait", None, None),
    "enters": ("monitor", "Resting.class", "holder"),
    "enters compiled": ("monitor", "Resting$Ledger", "compiled"),
    "notified": ("monitor", MAILBOX, "holder"),
    "locks": ("lock", f"{LOCKS}.ReentrantLock$NonfairSync", "holder"),
    "reads": ("lock", f"{LOCKS}.ReentrantReadWriteLock$NonfairSync", "holder"),
}


def collector_of(options):
    flag = options.split()[0]
    return {"+UseConcMarkSweepGC": "CMS", "+UseZGC": "ZGC"}.get(flag, flag[4:-2])


def assert_reasons(interval):
    for name, (reason, lock, holder) in REASONS.items():
        thread = thread_named(interval, name)
        assert thread["reason"] == reason, name
        assert thread["wait" if lock else "block"] == 0, name
        assert (thread["lock"] or {}).get("name") == lock, name
        assert thread["blocked_by"] == (holder and thread_named(interval, holder)["tid"]), name


def assert_counts(target):
    target.ask("counts")  # which loads the classes that counting needs
    figures = report(target.pid, "-d", "10ms", "-s", "0")["jvm"]
    *threads, classes, used, committed = map(int, target.ask("counts").split())
    assert [figures[f"{kind}_threads"] for kind in ("live", "peak", "daemon", "started")] == threads
    assert figures["classes"] == pytest.approx(classes, abs=5)
    assert figures["heap_used"] == pytest.approx(used, abs=6 << 20)
    assert figures["heap_capacity"] == pytest.approx(committed, rel=0.05)


@pytest.mark.parametrize("which, options", [(which, options) for which in MATRIX
                                            for options in MATRIX[which]])
def test_threads_are_as_the_jdk_itself_reports_them(jvm, which, options):
    flags = [f"-XX:{option}" for option in ("+UnlockExperimentalVMOptions", *options.split())]
    target = jvm("Resting", which=which, flags=["-Xbatch", "-XX:-PrintWarnings", *flags])
    # A collection can leave stale references, to memory that is then used again. htt goes first,
    # since jstack would heal them.
    target.ask("collect")
    target.ask("overwrite")
    interval = report(target.pid, "-d", "50ms", "-s", "1")
    dump = jstack(target.jdk, target.pid)

    assert assert_resting_threads_match(interval, dump, dump) >= 22
    assert thread_named(interval, "线程 🔥")["java_state"] == "WAITING"
    compiled = java_frames(only_stack(thread_named(interval, "compiled")))
    assert any(frame.get("inlined") for frame in compiled)
    assert not any(frame.get("approximate") for frame in compiled)
    assert_reasons(interval)
    assert not [thread["name"] for thread in interval["threads"] if not thread["idle"]
                and not thread["java_state"] and thread["cpu"] == thread["queue"] == 0]
    assert interval["jvm"]["gc"] == collector_of(options)
    assert interval["jvm"]["version"] == target.ask("version").split("-")[0]
    assert_counts(target)


def test_a_monitor_is_named_after_zgc_has_moved_its_old_object(jvm):
    target = jvm("Resting", which=25, flags=["-Xbatch", "-XX:+UseZGC"])
    for question in ("collect", "overwrite") * 2:  # the first promotes it
        target.ask(question)
    stack = only_stack(thread_named(report(target.pid, "-d", "50ms", "-s", "1"), "compiled"))
    assert [frame["monitors"] for frame in java_frames(stack) if frame.get("monitors")] == [
        "Resting$Ledger", "Resting$Journal"]


def es_frames(text, name):
    """The frames under a thread's one group."""
    block = text.split(f"by thread '{name}'\n")[1].split("\n   \n")[0].split("\n\n")[0]
    return [line.strip() for line in block.split("\n")[1:] if line.strip()]


@pytest.mark.parametrize("which", [11, DEFAULT, 21, 25])
def test_es_spells_frames_as_the_thread_bean_does(jvm, which):
    target = jvm("Resting", which=which, flags=["-Xbatch"])
    text = htt("-p", target.pid, "-f", "es", "-N", "all", "-i", "-d", "50ms").stdout
    for name in ("compiled", "platform module", "reflection", "accepts"):
        assert es_frames(text, name) == target.ask(f"frames {name}").split("\t")
    assert "platform/java.sql@" in text and "app//Resting.inner(Resting.java:" in text


@pytest.fixture(scope="module")
def resting():
    with java.running("Resting", flags=["-Xbatch"]) as target:
        yield target


def test_native_frames_are_on_top_of_java_frames(resting):
    frames = only_stack(thread_named(report(resting.pid, "-d", "50ms"), "parks"))["frames"]
    kinds = [frame["kind"] for frame in frames]
    assert kinds == sorted(kinds, key=["kernel", "native", "java"].index)
    assert frames[kinds.index("java") - 1]["module"] == "libjvm.so"
    assert frames[kinds.index("java")]["name"].endswith("Unsafe.park")


def test_the_jvms_own_threads_keep_their_native_stacks(resting):
    interval = report(resting.pid, "-d", "50ms")
    for name, state in (("VM Thread", None), ("C2 CompilerThread0", "RUNNABLE")):
        thread = thread_named(interval, name)
        assert thread["java_state"] == state
        stack = thread["stacks"][0]
        assert stack["truncated"] is None and not java_names(stack)
        assert "libjvm.so" in {frame.get("module") for frame in stack["frames"]}


def test_a_jvm_is_found_by_its_main_class(jvm):
    # No other process has a main class of this name, so that none but this test's is watched.
    target = jvm("Resting$Nameplate")
    process = report("Resting$Namepl*", "-d", "10ms")["process"]
    assert (process["pid"], process["name"]) == (target.pid, "Resting$Nameplate")
