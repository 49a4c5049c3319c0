"""Targets in namespaces and roots of their own."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest
from support import java
from support.native import TARGETS, has_run, share_of, thread_states
from support.programs import HTT, frame_names, need, need_root, report, thread_named
from support.waiting import wait_until

# Root without the right to /proc/PID/map_files, as in a container with CAP_SYS_PTRACE added.
WITHOUT_MAP_FILES = ("setpriv", "--bounding-set=-sys_admin,-checkpoint_restore")


def furnish(root, *extra):
    """Shell lines that fill a new root with the system's libraries, and `extra` as (from, to)."""
    lines = [f"mount -t tmpfs none {root}", f"cd {root}", "mkdir proc tmp old"]
    system = [
        (path, path)
        for path in ("/usr", "/etc", "/dev", "/bin", "/sbin", "/lib", "/lib64")
        if os.path.exists(path)
    ]
    for source, place in (*system, *extra):
        lines += [f"mkdir -p .{place}", f"mount --rbind {shlex.quote(str(source))} .{place}"]
    return lines


@pytest.fixture
def contain(start, tmp_path):
    """Runs a command as process 1 of new PID and mount namespaces. Gives its pid as seen here."""
    need_root()

    def run(command, *extra, enter="pivot_root . old && umount -l /old && exec"):
        (tmp_path / "root").mkdir()
        lines = [
            *furnish(tmp_path / "root", *extra),
            "mount -t proc proc proc",
            f"{enter} {shlex.join(map(str, command))}",
        ]
        outer = start(
            need("unshare"), "--pid", "--mount", "--kill-child", "sh", "-ec", "\n".join(lines)
        )
        return int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())

    return run


def from_host(pid):
    return report(pid)


def from_host_by_paths(pid):
    return report(pid, prefix=WITHOUT_MAP_FILES)


def from_sidecar(pid):
    return report(
        1,
        prefix=(
            need("nsenter"),
            f"--pid=/proc/{pid}/ns/pid",
            "unshare",
            "--mount-proc",
            *WITHOUT_MAP_FILES,
        ),
    )


VIEWS = pytest.mark.parametrize("view", [from_host, from_host_by_paths, from_sidecar])


def check_native(interval):
    assert interval["notes"] == []
    assert (
        share_of(
            thread_named(interval, "spin"),
            lambda stack: has_run(frame_names(stack), "crunch", "spin"),
        )
        > 0.7
    )
    blocked = thread_named(interval, "mutex")
    assert blocked["blocked_by"] == thread_named(interval, "holder")["tid"]
    assert any(name.endswith("pthread_mutex_lock") for name in frame_names(blocked["stacks"][0]))


@VIEWS
def test_a_native_program_in_a_container(contain, view):
    pid = contain(["/app/scene", "spin", "holder", "mutex"], (TARGETS, "/app"))
    check_native(view(pid))


def test_a_native_program_in_a_chroot(contain):
    pid = contain(
        ["/app/scene", "spin", "holder", "mutex"], (TARGETS, "/app"), enter="exec chroot ."
    )
    check_native(from_host_by_paths(pid))


@VIEWS
def test_a_jvm_in_a_container(contain, view):
    command = java.command("Crowd", 2)
    classes = command[command.index("-cp") + 1]
    pid = contain(
        ["/jdk/bin/java", "-cp", "/app", "Crowd", 2], (java.jdk().home, "/jdk"), (classes, "/app")
    )
    wait_until(lambda: ("sleeper-1", "S") in thread_states(pid).values(), "the sleeper")
    interval = view(pid)
    sleeper = thread_named(interval, "sleeper-1")
    assert interval["process"]["name"] == "Crowd" and interval["jvm"]["gc"]
    assert sleeper["java_state"] == "TIMED_WAITING"
    assert "java.lang.Thread.sleep" in frame_names(sleeper["stacks"][0])
    assert "JVM_Sleep" in " ".join(frame_names(sleeper["stacks"][0]))
    assert (sleeper["tid"] in thread_states(pid)) == (view is not from_sidecar)


# Runs as process 1 of a PID namespace, whose next id it may choose.
REUSE_AN_ID = """
import json, os, signal, subprocess, sys
htt, scene, *prefix = sys.argv[1:]

def start(role):
    with open("/proc/sys/kernel/ns_last_pid", "w") as last:
        last.write("499")
    target = subprocess.Popen([scene, role], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert target.stdout.readline() and target.pid == 500
    return target

first = start("sleep=old")
command = [*prefix, htt, "-p", "500", "-f", "json", "-n", "20", "-d", "50ms", "-i"]
watcher = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
output = watcher.stdout.readline()
watcher.send_signal(signal.SIGSTOP)
os.waitpid(watcher.pid, os.WUNTRACED)
first.kill()
first.wait()
second = start("spin=impostor")
watcher.send_signal(signal.SIGCONT)
print(json.dumps(output + watcher.stdout.read()))
"""


@pytest.mark.parametrize("prefix", [(), (TARGETS / "deny", "pidfd")], ids=["pidfd", "old kernel"])
def test_a_reused_process_id_is_not_taken_for_the_old_process(public, prefix):
    output = json.loads(
        public.output(
            need("unshare"),
            "--pid",
            "--mount-proc",
            "--kill-child",
            sys.executable,
            "-c",
            REUSE_AN_ID,
            HTT,
            TARGETS / "scene",
            *prefix,
        )
    )
    assert '"old"' in output and "impostor" not in output
    assert "process 500 has exited" in output
