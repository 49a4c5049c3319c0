"""This htt beside version 1, built from the project's history, and beside a later one."""

import json
import subprocess

import pytest

from support.namespace import Namespace
from support.native import TARGETS
from support.programs import HTT, frame_names, htt, need, reports, thread_named
from support.releases import VERSION_1, built_at
from support.waiting import PATIENCE

LATER_ROUND = {
    "version": 1, "novelty": [1],
    "intervals": [{"time": 1769874767270, "host": "h", "interval_ms": 500, "snapshots": 1,
                   "process": {"pid": 7, "name": "later"},
                   "threads": [{"tid": 7, "name": "main", "cpu": 1, "reason": "GPU fence",
                                "order": [0]}]}],
    "stacks": [{"frames": [0, 1, 2]}],
    "frames": [{"kind": "wasm", "name": "f"}, {"kind": "\033[2J", "name": "g"},
               {"kind": "native", "name": "main"}],
}


@pytest.fixture(scope="session")
def version_1():
    return built_at(VERSION_1)


def through(client, server, *arguments, status=0):
    """`sh -c` stands in for ssh: it drops the host's name and runs the rest."""
    command = [client, "-f", "json", "--host", "far", "--ssh", "sh -c 'exec \"$@\"'",
               "--remote-htt", server, *arguments]
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=PATIENCE)
    assert result.returncode == status, result.stderr
    return result


def kinds(line):
    return {frame["kind"] for thread in line["threads"] for stack in thread["stacks"]
            for frame in stack["frames"]} - {"kernel"}


def test_each_version_is_a_client_of_the_other(version_1, scene):
    target = scene("spin", "holder", "mutex")
    for client, server in ((version_1, HTT), (HTT, version_1)):
        line = json.loads(through(client, server, "-p", target.pid, "-N", "all", "-i").stdout)
        assert "spin" in frame_names(thread_named(line, "spin")["stacks"][0])
        assert thread_named(line, "mutex")["blocked_by"] == thread_named(line, "holder")["tid"]


def test_version_1_gets_new_kinds_of_frame_as_native(version_1, start, tmp_path):
    (tmp_path / "spin.go").write_text(
        'package main\nimport "os"\nfunc main() { os.Stdout.WriteString("ready\\n"); for {} }\n')
    subprocess.run([need("go"), "build", "-o", "spin", "spin.go"], cwd=tmp_path, check=True)
    target = start(tmp_path / "spin")
    new, old = (json.loads(through(client, HTT, "-p", target.pid).stdout)
                for client in (HTT, version_1))
    assert "go" in kinds(new) and kinds(old) == {"native"}
    assert "main.main" in frame_names(old["threads"][0]["stacks"][0])


def test_a_host_of_version_1_is_named_for_what_it_cannot_do(version_1, start):
    target = start(TARGETS / "scene", "sleep")
    line = json.loads(through(HTT, version_1, "-p", target.pid, "--heap", status=1).stdout)
    assert any("heap census" in note and "too old" in note for note in line["notes"])
    with Namespace() as box:
        box.start(TARGETS / "scene", "sleep")
        result = box.run(HTT, "-b", "-a", "--host", "far", "--ssh", "sh -c 'exec \"$@\"'",
                         "--remote-htt", version_1, status=1)
    assert "too old" in result.stderr


def test_a_later_versions_frame_kinds_and_reasons_are_kept(tmp_path):
    recording = tmp_path / "later"
    recording.write_text(json.dumps(LATER_ROUND) + "\n")
    (thread,) = reports("--replay", recording)[0]["threads"]
    assert thread["reason"] == "GPU fence"
    assert [frame["kind"] for frame in thread["stacks"][0]["frames"]] == ["wasm", "jit", "native"]
    assert "main" in htt("-b", "--replay", recording).stdout
