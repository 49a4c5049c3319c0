"""Where native names come from, what they cost, and what is said when they are out of reach."""

import os
import shutil
import subprocess
import time

import pytest
from support.native import build_chain, has_run, settle
from support.programs import HTT, frame_names, need, report, thread_named
from support.waiting import wait_until

CHAIN = ("inner_sleep", "middle", "outer")


def run(program, *arguments):
    return subprocess.check_output([need(program), *map(str, arguments)], text=True)


def sleeper_names(start, program):
    target = start(program, "sleep")
    settle(target.pid)
    (stack,) = thread_named(report(target.pid, "-d", "10ms"), "sleep")["stacks"]
    return frame_names(stack)


def test_minidebuginfo_gives_names(start, tmp_path):
    program = build_chain(tmp_path, "-O2")
    run("objcopy", "--only-keep-debug", program, tmp_path / "mini")
    run("xz", tmp_path / "mini")
    run("objcopy", "-S", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", program)
    assert has_run(sleeper_names(start, program), *CHAIN)


@pytest.mark.parametrize("altered", [False, True], ids=["matching", "altered"])
def test_a_debug_link_without_a_build_id_is_checked_by_its_crc(start, tmp_path, altered):
    program = build_chain(tmp_path, "-O2", "-g", "-Wl,--build-id=none")
    run("objcopy", "--only-keep-debug", program, f"{program}.debug")
    run("objcopy", "-S", f"--add-gnu-debuglink={program}.debug", program)
    with open(f"{program}.debug", "ab") as debug:
        debug.write(b"\0" * altered)
    assert has_run(sleeper_names(start, program), *CHAIN) != altered


def test_addresses_in_one_nameless_function_have_one_name(start, tmp_path):
    program = build_chain(tmp_path, "-O0")
    run("strip", "-o", tmp_path / "bare", program)
    starts = {
        words[2]: f"bare+{int(words[0], 16):#x}"
        for words in map(str.split, run("nm", "--defined-only", program).splitlines())
    }
    thread = thread_named(report(start(tmp_path / "bare", "spin").pid, "-s", 50), "spin")
    assert len(thread["order"]) > 10
    assert {tuple(frame_names(stack)[:3]) for stack in thread["stacks"]} == {
        (starts["inner_spin"], starts["middle"], starts["outer"])
    }


def peak_memory(pids):
    """In KiB."""
    command = [HTT, "-p", ",".join(map(str, pids)), "-f", "json", "-N", "all", "-i", "-d", "10ms"]
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout.read().count('"name": "inner_sleep"') == len(pids)
        return os.wait4(process.pid, 0)[2].ru_maxrss


def test_a_file_is_loaded_once_for_all_processes(start, tmp_path):
    program = build_chain(tmp_path, "-O2", "-g")
    pids = [start(program, "sleep").pid for _ in range(41)]
    for pid in pids:
        settle(pid)
    assert (peak_memory(pids) - peak_memory(pids[:1])) / 40 < 1024


def names_and_notes(interval):
    (stack,) = thread_named(interval, "sleep")["stacks"]
    return frame_names(stack), " ".join(interval["notes"])


def test_names_are_not_lost_in_silence_for_want_of_descriptors(start, tmp_path):
    target = start(build_chain(tmp_path, "-O2"), "sleep")
    settle(target.pid)
    outcomes = set()
    for limit in (26, 27, 28, 30, 34, 64):
        prefix = (need("prlimit"), f"--nofile={limit}")
        names, notes = names_and_notes(report(target.pid, "-d", "10ms", prefix=prefix))
        whole = has_run(names, *CHAIN) and not any("+0x" in name for name in names)
        assert whole or "ulimit -n" in notes
        outcomes.add(whole)
    assert outcomes == {False, True}


def test_a_library_upgraded_on_disk_has_its_names_or_a_note(start, tmp_path):
    program = build_chain(tmp_path, "-O2")
    libc = next(word for word in run("ldd", program).split() if word.endswith("/libc.so.6"))
    shutil.copy(libc, tmp_path)
    target = start(program, "sleep", env={"LD_LIBRARY_PATH": str(tmp_path)})
    settle(target.pid)
    (tmp_path / "libc.so.6").unlink()
    shutil.copy(program, tmp_path / "libc.so.6")

    lesser = []
    if os.geteuid() == 0:
        names, notes = names_and_notes(report(target.pid, "-d", "10ms"))
        assert "clock_nanosleep" in " ".join(names) and "missing" not in notes
        lesser = [need("setpriv"), "--bounding-set=-sys_admin,-checkpoint_restore"]
    names, notes = names_and_notes(report(target.pid, "-d", "10ms", prefix=lesser))
    assert has_run(names, *CHAIN) and names[0].startswith("libc.so.6+0x")
    assert "missing in libc.so.6: it was replaced" in notes


def test_names_that_are_slow_to_load_do_not_stretch_the_interval(start, tmp_path):
    """MiniDebugInfo of 48 MiB takes far longer to unpack than these intervals last."""
    program = build_chain(tmp_path, "-O2")
    run("objcopy", "--only-keep-debug", program, tmp_path / "mini")
    with open(tmp_path / "mini", "ab") as mini:
        mini.write(bytes(48 << 20))
    run("xz", "-0", "--check=sha256", tmp_path / "mini")
    run("objcopy", "-S", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", program)
    target = start(program, "spin")

    def ends_before_the_names_are_there():
        began = time.monotonic()
        interval = report(target.pid, "-d", "50ms")
        taken_ms = (time.monotonic() - began) * 1000
        thread = thread_named(interval, "spin")
        assert all("inner_spin" in frame_names(s) for s in thread["stacks"] if s["frames"])
        return len(thread["order"]) >= 3 and interval["interval_ms"] < taken_ms / 3

    wait_until(ends_before_the_names_are_there, "an interval that is not stretched")
