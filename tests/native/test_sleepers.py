"""Every way to sleep, against eu-stack, which stops the threads and so has all their registers.

On aarch64 most of them sleep in a function whose caller is only in a register.
"""

import platform
import re
import subprocess

import pytest
from support.native import TARGETS, build, outer_names, settle, share_of
from support.programs import need, need_root, report, thread_named

WAYS = ("sleep pause poll select epoll read mutex condition rwlock semaphore join flock syscall "
        "handler").split()
AARCH64 = platform.machine() == "aarch64"
SIGNING = ["-mbranch-protection=standard"] if AARCH64 else []
BUILDS = [
    pytest.param(None, id="as built"),
    pytest.param(["-O2", *SIGNING], id="optimised", marks=pytest.mark.matrix),
    pytest.param(["-O0"], id="unoptimised", marks=pytest.mark.matrix),
    pytest.param(["-O2", "-static", "-fomit-frame-pointer"], id="static", marks=pytest.mark.matrix),
]


def eu_stack(pid):
    """By thread id, the names of its frames."""
    command = [need("eu-stack"), "-p", str(pid)]
    output = subprocess.run(command, text=True, capture_output=True, env={}).stdout
    return {int(tid): re.findall(r"^#\d+ +0x\w+ ?(.*)", frames, re.MULTILINE)
            for tid, frames in re.findall(r"TID (\d+):\n((?:#.*\n)*)", output)}


def own_places(names):
    """Libraries have several names for one function, so theirs are compared only by number."""
    return [name if re.match("in_|on_signal|dispatch", name) else "" for name in names]


@pytest.mark.parametrize("flags", BUILDS)
def test_each_sleeper_has_the_frames_that_a_debugger_finds(start, tmp_path, flags):
    need_root()  # the target does not opt out of Yama
    program = TARGETS / "sleepers"
    if flags:
        program = build(tmp_path / "own", "gcc", "sleepers.c", "-D_GNU_SOURCE", "-pthread", *flags)
    target = start(program, *WAYS, "pointer", "spin")
    settle(target.pid, running=["spin"])
    interval = report(target.pid)
    oracle = eu_stack(target.pid)

    def whole(stack):
        return outer_names(stack)[:2] == ["in_spin", "dispatch"] and not stack["truncated"]

    assert share_of(thread_named(interval, "spin"), whole) > 0.7

    for way in (*WAYS, "pointer"):
        thread = thread_named(interval, way)
        (stack,) = thread["stacks"]
        names = outer_names(stack)
        if way == "pointer" and "[unknown]" in names and "dispatch" not in names and (
                AARCH64 and "-fomit-frame-pointer" in (flags or ())):
            pytest.xfail("without frame records, one [unknown] stands for several frames")
        assert stack["truncated"] is None, (way, names)
        if way == "pointer":  # which may be left without a name, but not with another's
            names = ["in_pointer" if name == "[unknown]" else name for name in names]
        assert [name for name in own_places(names) if name][-2:] == [f"in_{way}", "dispatch"]
        # aarch64's signal trampoline has no unwind record, and eu-stack skips what it interrupted.
        if way != "handler" or not AARCH64:
            assert own_places(names) == own_places(oracle[thread["tid"]]), (way, names)
