"""JVMs that the JDK's own tools cannot look at, or that change while htt reads them."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import java
from support.java import DEFAULT
from support.java_dump import java_names, jstack, only_stack, sample
from support.programs import BUILD, need, need_root, report, reports, thread_named
from support.waiting import PATIENCE, wait_until

Z = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"]


def states(pid):
    return {(task / "stat").read_text().rpartition(")")[2].split()[0]
            for task in Path(f"/proc/{pid}/task").iterdir()}


@pytest.mark.parametrize("flags", [[], ["-Xint"]], ids=str)
def test_a_stopped_jvm_is_read_and_stays_stopped(jvm, flags):
    target = jvm("Busy", "calls", flags=flags)
    wait_until(lambda: "Busy.calls" in java_names(sample(target.pid, "busy", 1)[-1]), "the loop")
    for _ in range(5):
        os.kill(target.pid, signal.SIGSTOP)
        wait_until(lambda: states(target.pid) == {"T"}, "the stop")
        interval = report(target.pid, "-d", "10ms", "--no-stop")
        assert states(target.pid) == {"T"}
        stack = only_stack(thread_named(interval, "busy"))
        assert stack["truncated"] is None and "Busy.calls" in java_names(stack)
        assert java_names(only_stack(thread_named(interval, "main")))[-1] == "Busy.main"
        os.kill(target.pid, signal.SIGCONT)
        target.ask("anything")


@pytest.mark.parametrize("which", [8, DEFAULT, 25])
def test_no_attach_signals_or_counters_are_needed(jvm, which):
    target = jvm("Incident", "deadlock", which=which,
                 flags=["-XX:+DisableAttachMechanism", "-Xrs", "-XX:-UsePerfData"])
    interval = report(target.pid, "-d", "200ms")
    assert java_names(only_stack(thread_named(interval, "transfer-0")))[0] == "Incident.holding"
    assert len(interval["deadlocks"]) == 1
    assert interval["jvm"]["pause"] is None and interval["jvm"]["classes"] is None
    assert interval["jvm"]["heap_capacity"] > 0
    assert any("UsePerfData" in note for note in interval["notes"])


def test_htt_causes_no_safepoint_and_jstack_does(jvm, tmp_path):
    log = tmp_path / "safepoints"
    target = jvm("Busy", "calls", flags=[
        "-Xint", "-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0",
        f"-Xlog:safepoint:file={log}"])
    before = log.read_text()
    for kind in ("cpu", "wait", "block", "mem"):
        assert thread_named(report(target.pid, "-t", kind, "-d", "200ms"), "busy")["stacks"]
    assert log.read_text() == before
    jstack(target.jdk, target.pid)
    wait_until(lambda: log.read_text() != before, "jstack's safepoint")


def assert_nothing_invented(thread):
    """Returns how many frames of a plugin it could check."""
    visitor = re.fullmatch(r"visitor-(\d+)", thread["name"])
    checked = 0
    for stack in thread["stacks"] if visitor else []:
        names = java_names(stack)
        plugin = f"Plugin{int(visitor[1]):07}"
        found = [name for name in names if name.startswith("Plugin")]
        assert {name.split(".")[0] for name in found} <= {plugin}, names
        if "Turmoil.visit" in names and not stack["truncated"]:
            assert found == [f"{plugin}.inside", f"{plugin}.execute"]
            assert names[-1] == "java.lang.Thread.run"
        checked += len(found)
    return checked


@pytest.mark.parametrize("which, flags", [
    (8, []), (11, Z), (DEFAULT, []), (DEFAULT, ["-XX:+UseSerialGC", "-XX:-UsePerfData"]),
    (DEFAULT, Z), (21, ["-XX:+UseShenandoahGC"]), (25, Z), (25, ["-XX:+UseCompactObjectHeaders"]),
], ids=str)
def test_collections_churn_and_unloading_lead_to_no_false_frame(jvm, which, flags):
    target = jvm("Turmoil", which=which, flags=flags)
    checked = []

    def look():
        for interval in reports("-p", target.pid, "-N", "all", "-i", "-d", "40ms", "-n", 40):
            checked.extend(map(assert_nothing_invented, interval["threads"]))
            # Or the kernel's 15 bytes of it, until the heap first stands still.
            (steady,) = [thread for thread in interval["threads"] if "steady" in thread["name"]]
            assert steady["name"] in ("a steady thread with a long name", "a steady thread")
            assert "Stage.rest" in java_names(steady["stacks"][0])
        assert steady["name"] == "a steady thread with a long name"
        return sum(checked) >= 200

    wait_until(look, "samples of the visitors")
    if (which, flags) != (11, Z):  # which unloads nothing
        assert int(target.ask("unloaded")) > 20


@pytest.mark.parametrize("which", [8, DEFAULT, 25])
def test_a_jvm_is_followed_from_its_first_moment(jvm, watch, which):
    target = jvm("Crowd", 3, which=which, ready=False,
                 prefix=["sh", "-c", 'read -r _ && exec "$@"', "sh"])
    next_interval = watch(target.pid, "-i", "-d", "10ms")
    assert next_interval()["jvm"] is None
    print(file=target.process.stdin, flush=True)

    def all_asleep():
        sleepers = [java_names(stack) for thread in next_interval()["threads"]
                    if thread["name"].startswith("sleeper") for stack in thread["stacks"][:1]]
        assert not any("Crowd.main" in names for names in sleepers)
        return sum("Crowd.lambda$main$0" in names for names in sleepers) == 3

    wait_until(all_asleep, "the threads' Java frames")


@pytest.mark.parametrize("which", [8, DEFAULT])
def test_threads_that_fall_asleep_as_soon_as_they_start_get_their_java_frames(jvm, watch, which):
    target = jvm("Crowd", 0, 150, which=which)
    next_interval = watch(target.pid, "-i", "-d", "10ms", "-s", 1)
    next_interval()
    target.cue()

    def all_known():
        late = [each for each in next_interval()["threads"] if each["name"].startswith("late")]
        return 150 == sum(thread["daemon"] and "java.lang.Thread.run" in java_names(stack)
                          for thread in late for stack in thread["stacks"])

    wait_until(all_known, "the late threads' Java frames")


HOST = """
import ctypes, sys
print("ready", flush=True)
sys.stdin.readline()
library = ctypes.CDLL(sys.argv[1])
print("loaded", flush=True)
sys.stdin.readline()
arguments = (ctypes.c_int * 8)(0x10008)  # JNI 1.8, and no options
made = [ctypes.byref(ctypes.c_void_p()) for _ in range(2)]
assert library.JNI_CreateJavaVM(*made, arguments) == 0
sys.stdin.readline()
"""


def test_a_jvm_that_is_loaded_later_is_noticed(start, watch):
    host = start(sys.executable, "-c", HOST, java.jdk().home / "lib/server/libjvm.so")
    next_interval = watch(host.pid, "-i", "-d", "50ms")
    assert next_interval()["jvm"] is None
    print(file=host.stdin, flush=True)
    assert host.stdout.readline() == "loaded\n"
    assert [next_interval()["jvm"] for _ in range(3)] == [None] * 3
    print(file=host.stdin, flush=True)
    wait_until(lambda: any("java.lang.ref.Reference$ReferenceHandler.run" in java_names(stack)
                           for thread in next_interval()["threads"] for stack in thread["stacks"]),
               "Java frames")


def start_with_names_changed(start, tmp_path, *names):
    """The JVM runs as ever with names in its tables changed, as a later JDK might have them."""
    home = java.jdk().home
    library = (home / "lib/server/libjvm.so").read_bytes()
    copy = tmp_path / "jdk"
    shutil.copytree(home, copy, copy_function=os.symlink, ignore_dangling_symlinks=True)
    for name in ("bin/java", "lib/libjli.so", "lib/server/libjvm.so"):
        (copy / name).unlink()
        shutil.copy(home / name, copy / name)
    for name in names:
        assert name + b"\0" in library
        library = library.replace(name + b"\0", name[:-1] + b"X\0")
    (copy / "lib/server/libjvm.so").write_bytes(library)
    return start(copy / "bin/java", *java.command("Crowd", 1, flags=["-Xshare:off"])[1:])


def test_what_a_jdk_hides_is_unknown_and_gets_a_note(start, tmp_path):
    target = start_with_names_changed(start, tmp_path, b"_survivor_space_used", b"_init_thread")
    interval = report(target.pid, "-d", "50ms")
    assert interval["jvm"]["heap_used"] is None
    assert {note.split(":")[0] for note in interval["notes"] if "this JDK" in note} == {
        "no heap in use", "no waits for a class's initialisation"}
    assert "Crowd.lambda$main$0" in java_names(only_stack(thread_named(interval, "sleeper-0")))


def test_an_unknown_layout_gets_native_stacks_and_a_note(start, tmp_path):
    target = start_with_names_changed(start, tmp_path, b"_last_Java_sp")
    interval = report(target.pid, "-d", "50ms")
    assert interval["jvm"] is None
    assert any("unknown layout" in note for note in interval["notes"])
    frames = only_stack(thread_named(interval, "sleeper-0"))["frames"]
    assert "libjvm.so" in {frame.get("module") for frame in frames}


def test_ids_are_mapped_from_the_jvms_own_namespace(jvm):
    need_root()
    outer = jvm("Incident", "contendedMonitor",
                prefix=[need("unshare"), "--pid", "--mount-proc", "--fork", "--kill-child"])
    pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
    interval = report(pid, "-d", "200ms")
    holder = thread_named(interval, "stocktaker")
    assert thread_named(interval, "checkout-0")["blocked_by"] == holder["tid"] > pid
    assert "Incident.recount" in java_names(holder["stacks"][0])


@pytest.mark.parametrize("which, flags", [
    (8, []), (11, Z), (DEFAULT, []), (21, Z), (25, Z), (25, ["-XX:+UseCompactObjectHeaders"]),
], ids=str)
def test_a_damaged_recording_of_it_does_no_harm(which, flags):
    command = java.command("Specimen", which=which, flags=["-Xbatch", *flags])
    result = subprocess.run([BUILD / "tests/java/test_damage", *command], capture_output=True,
                            text=True, timeout=PATIENCE * 3)
    assert result.returncode == 0, result.stdout + result.stderr
