"""Samples of running threads."""

import collections

import pytest

from support.java import DEFAULT, SOURCES
from support.java_dump import java_frames, java_names, only_stack, sample
from support.programs import BUILD, frame_names, report, thread_named
from support.waiting import wait_until

JDKS = [8, 11, DEFAULT, 21, 25]
QUIET = "-XX:CompileCommand=quiet"
CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=3"
NO_INLINING = [QUIET, "-XX:CompileCommand=dontinline,Busy*::*"]

# Each method of the "calls" load has one caller.
CALLERS = {
    "Busy.calls": "Busy.work",
    "Busy.round": "Busy.calls",
    "Busy$Left.take": "Busy.round",
    "Busy$Right.take": "Busy.round",
    "Busy$Straight.take": "Busy.round",
    "Busy.leftLeaf": "Busy$Left.take",
    "Busy.rightBranch": "Busy$Right.take",
    "Busy.rightLeaf": "Busy.rightBranch",
}

MODES = {
    "compiled": NO_INLINING,
    "interpreted": ["-Xint"],
    "mixed": [*NO_INLINING, "-XX:CompileCommand=exclude,Busy$Right::take"],
}


def reaches_root(stack):
    return stack["truncated"] is None and java_names(stack)[-1:] == ["java.lang.Thread.run"]


def tops(stacks):
    return {name for stack in stacks for name in java_names(stack)[:1]}


def assert_nearly_all_whole(stacks):
    broken = [stack for stack in stacks if not reaches_root(stack)]
    assert len(broken) <= len(stacks) / 100, broken[:3]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("which", JDKS)
def test_no_sample_contradicts_a_known_call_chain(jvm, which, mode):
    stacks = sample(jvm("Busy", "calls", which=which, flags=MODES[mode]).pid, "busy", 500)
    assert_nearly_all_whole(stacks)
    for names in map(java_names, stacks):
        for callee, caller in zip(names, names[1:]):
            assert CALLERS.get(callee, caller) == caller, names
    assert len(tops(stacks) & set(CALLERS)) >= 5


@pytest.mark.parametrize("which", JDKS)
def test_samples_of_javac_reach_the_root(jvm, which, tmp_path):
    stacks = sample(jvm("Busy", "javac", SOURCES, tmp_path, which=which).pid, "busy", 1500)
    assert_nearly_all_whole(stacks)
    compiling = [stack for stack in stacks if "Busy.compile" in java_names(stack)]
    assert len(compiling) >= 0.98 * len(stacks)
    assert len(tops(compiling)) > 100


@pytest.mark.parametrize("flags", [[], ["-XX:TieredStopAtLevel=1"]], ids=["C2", "C1"])
@pytest.mark.parametrize("which", JDKS)
def test_samples_in_stubs_and_intrinsics_reach_the_root(jvm, which, flags):
    stacks = sample(jvm("Busy", "intrinsics", which=which, flags=flags).pid, "busy", 500)
    assert_nearly_all_whole(stacks)
    whole = [java_names(stack) for stack in stacks if reaches_root(stack)]
    assert [names for names in whole if "Busy.intrinsics" not in names] == []


@pytest.mark.parametrize("which", [8, DEFAULT])
def test_samples_reach_the_root_while_the_code_cache_grows(jvm, which):
    eager = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:Tier3BackEdgeThreshold=1000",
             "-XX:InitialCodeCacheSize=64k"]
    stacks = sample(jvm("Busy", "growing", which=which, flags=eager).pid, "busy", 500)
    assert_nearly_all_whole(stacks)
    assert "Busy$Clock.run" in tops(stacks)


@pytest.mark.parametrize("which", [8, 25])
def test_a_method_that_is_being_deoptimised_is_never_left_out(jvm, which):
    flags = [QUIET, "-XX:CompileCommand=exclude,Busy::trap", "-XX:-OmitStackTraceInFastThrow",
             "-XX:-TieredCompilation"]
    stacks = sample(jvm("Busy", "traps", which=which, flags=flags).pid, "busy", 1500)
    whole = [java_names(stack) for stack in stacks if reaches_root(stack)
             and any(frame["name"].startswith("Deoptimization::") for frame in stack["frames"])]
    assert whole and [names for names in whole if "Busy.divide" not in names] == []


@pytest.mark.parametrize("which", [8, 25])
def test_a_loop_that_moves_into_compiled_code_is_never_left_out(jvm, which):
    flags = ["-Xbatch", "-XX:-OmitStackTraceInFastThrow", "-XX:Tier0BackedgeNotifyFreqLog=1"]
    target = jvm("Busy", "traps", which=which, flags=flags)
    moving = []

    def caught():
        moving.extend(stack for stack in sample(target.pid, "busy", 500)
                      if "SharedRuntime::OSR_migration_begin" in frame_names(stack))
        return len(moving) >= 5

    wait_until(caught, "samples of on-stack replacement")
    assert tops(moving) == {"Busy.trap"} and all(map(reaches_root, moving))


@pytest.mark.parametrize("which", [11, 25])
def test_a_method_that_stops_for_a_safepoint_is_never_left_out(jvm, which):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+SafepointALot",
             "-XX:GuaranteedSafepointInterval=1"]
    stacks = sample(jvm("Busy", "intrinsics", which=which, flags=flags).pid, "busy", 4000)
    whole = [stack for stack in stacks if reaches_root(stack)]
    assert any("SafepointSynchronize::block" in frame_names(stack) for stack in whole)
    assert [names for names in map(java_names, whole) if "Busy.intrinsics" not in names] == []


def test_a_native_method_on_its_way_out_keeps_its_interpreted_caller(jvm):
    interpreted = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Busy::askTheTime"]
    stacks = sample(jvm("Busy", "time", flags=interpreted).pid, "busy", 2000)
    in_call = [names for names in map(java_names, stacks)
               if names[:1] == ["java.lang.System.nanoTime"]]
    assert {names[1] for names in in_call if len(names) > 1} == {"Busy.askTheTime"}


@pytest.mark.parametrize("which", [8, DEFAULT])
def test_jni_frames_are_on_top_of_the_native_method(jvm, which):
    stacks = sample(jvm("Busy", "compress", which=which).pid, "busy", 300)
    assert_nearly_all_whole(stacks)
    borders = collections.Counter(
        (inner["name"].split("_1")[0], outer["name"], outer["line"])
        for stack in stacks for inner, outer in zip(stack["frames"], stack["frames"][1:])
        if (inner["kind"], outer["kind"]) == ("native", "java"))
    (function, method, line), count = borders.most_common(1)[0]
    assert method.startswith("java.util.zip.Deflater.deflateBytes") and line == -2
    assert function == "Java_" + method.replace(".", "_") and count > len(stacks) / 2


def test_without_perf_a_running_thread_is_caught_by_ptrace(jvm):
    target = jvm("Busy", "calls", flags=NO_INLINING)
    interval = report(target.pid, "-s", 20, prefix=[BUILD / "tests/targets/deny", "perf"])
    stacks = thread_named(interval, "busy")["stacks"]
    assert any(reaches_root(stack) and "Busy.calls" in java_names(stack) for stack in stacks)
    assert any("ptrace" in note for note in interval["notes"])


def test_only_an_inlined_top_is_marked_approximate(jvm):
    target = jvm("Busy", "calls", flags=[QUIET, "-XX:CompileCommand=dontinline,Busy::*Leaf"])
    marked = []
    for frames in map(java_frames, sample(target.pid, "busy", 500)):
        count = sum(bool(frame.get("approximate")) for frame in frames)
        assert all(frame.get("approximate") and frame["inlined"] for frame in frames[:count])
        marked += frames[:count]
    assert marked


def test_a_stack_deeper_than_its_copy_is_whole_from_the_second_sample(jvm):
    target = jvm("Busy", "deep", flags=["-Xint"])

    def descended():
        stacks = sample(target.pid, "busy", 50)
        return all("Busy.calls" in java_names(stack) for stack in stacks) and stacks

    stacks = wait_until(descended, "the descent")
    for stack in stacks:
        names = java_names(stack)
        if stack["truncated"]:
            assert "copy" in stack["truncated"] and len(names) > 500
            assert set(names[names.index("Busy.calls") + 1:]) == {"Busy.descend"}
        else:
            assert reaches_root(stack) and names.count("Busy.descend") == 3001
    assert stacks[0]["truncated"] and sum(map(reaches_root, stacks)) > 0.8 * len(stacks)


@pytest.mark.parametrize("mode", [[], ["-Xint"], ["-Xcomp", "-XX:TieredStopAtLevel=1"]], ids=str)
@pytest.mark.parametrize("which", [21, 25])
def test_a_mounted_virtual_thread_is_above_its_carrier(jvm, which, mode):
    target = jvm("Virtual", which=which, flags=[CARRIERS, *mode])
    interval = report(target.pid, "-d", "300ms")
    stacks = {stack.get("virtual_thread"): stack
              for thread in interval["threads"] for stack in reversed(thread["stacks"])}
    for name, top in (("never yielded", "Virtual.spin"), ("yielded", "Virtual.spin"),
                      ("pinned", "Virtual$Pinned.<clinit>")):
        names = java_names(stacks[name])
        assert stacks[name]["truncated"] is None
        assert names.count("Virtual.descend") == 201
        landmarks = [top, "Virtual.descend", "java.lang.VirtualThread.run",
                     "jdk.internal.vm.Continuation.run",
                     "java.util.concurrent.ForkJoinWorkerThread.run"]
        assert [each for each in dict.fromkeys(names) if each in landmarks] == landmarks


@pytest.mark.parametrize("which, collector", [(21, "G1"), (25, "G1"), (25, "Z")])
def test_virtual_threads_that_keep_yielding_are_not_mixed_up(jvm, which, collector):
    target = jvm("Virtual", "hopping", which=which, flags=[f"-XX:+Use{collector}GC"])
    stacks = [stack for stack in sample(target.pid, "ForkJoinPool", 500)
              if "Virtual.hop" in java_names(stack)]
    for stack in stacks:
        names = java_names(stack)
        if not stack["truncated"] and stack["virtual_thread"]:
            assert f"Virtual.{stack['virtual_thread']}" in names
        if not stack["truncated"]:
            assert names.count("Virtual.descend") == (21 if "Virtual.left" in names else 31)
    assert sum(bool(stack["virtual_thread"]) for stack in stacks) > len(stacks) / 2 > 100


@pytest.mark.parametrize("which", [21, 25])
def test_a_stack_goes_on_through_a_foreign_function(jvm, which):
    stack = only_stack(thread_named(report(jvm("Upcall", which=which).pid, "-d", "50ms"), "sorter"))
    assert reaches_root(stack)
    assert [name for name in java_names(stack) if name in ("Upcall.compare", "Upcall.sort")] == [
        "Upcall.compare", "Upcall.sort"]
