"""Where native names come from, what they cost, and what is said when they are out of reach."""

import os
import subprocess

import pytest
from support.native import build_chain, has_run, settle
from support.programs import HTT, frame_names, need, report, thread_named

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
        assert process.stdout.read().count('"inner_sleep"') == len(pids)
        return os.wait4(process.pid, 0)[2].ru_maxrss


def test_a_file_is_loaded_once_for_all_processes(start, tmp_path):
    program = build_chain(tmp_path, "-O2", "-g")
    pids = [start(program, "sleep").pid for _ in range(41)]
    for pid in pids:
        settle(pid)
    assert (peak_memory(pids) - peak_memory(pids[:1])) / 40 < 1024
