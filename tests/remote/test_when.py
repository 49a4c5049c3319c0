"""--when, on real processes."""

import select
import time

import pytest

from support.programs import frame_names, htt, reports, thread_named
from support.terminal import Terminal
from support.waiting import PATIENCE, wait_until


def order(target, command):
    target.stdin.write(command + "\n")
    target.stdin.flush()
    target.stdout.readline()


def is_sampling(pid):
    """The threads of the sampler and the trigger are there beside the main one."""
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("Threads")) >= 3


# The threshold is low because a busy test machine may give the spike only part of a CPU.
@pytest.mark.parametrize("interval", ["500ms", "1m"])
def test_a_two_second_spike_is_caught_with_its_own_stacks(scene, stream, interval):
    target = scene("spike")
    run = stream("-f", "json", "-p", target.pid, "-d", interval, "--when", " CPU > 6% ")
    wait_until(lambda: is_sampling(run.process.pid), "htt to start")
    time.sleep(1.2)
    assert run.lines.empty()
    order(target, "spike")
    time.sleep(2)
    order(target, "calm")

    spike = thread_named(run.next(), "spike")
    assert spike["cpu"] > 6
    assert "crunch" in frame_names(spike["stacks"][0])
    assert run.process.wait(PATIENCE) == 0


def test_only_the_processes_that_meet_it_are_reported_and_counted(scene):
    blocked, calm = scene("holder", "mutex"), scene("sleep")
    lines = reports("-p", f"{blocked.pid},{calm.pid}", "--when", "block>50", "-n", 2, "-d", "100ms")
    assert [line["process"]["pid"] for line in lines] == [blocked.pid] * 2
    assert [line["threads"][0]["name"] for line in lines] == ["mutex"] * 2


@pytest.mark.parametrize("condition, sick", [("Finding", ("deadlock:2",)),
                                             ("busy>=100", ("holder", "mutex:3"))])
def test_findings_and_busy_pools_are_conditions(scene, condition, sick):
    calm, target = scene("worker:3"), scene(*sick)
    lines = reports("-p", f"{calm.pid},{target.pid}", "--when", condition, "-d", "100ms")
    assert [line["process"]["pid"] for line in lines] == [target.pid]


def test_the_report_that_a_condition_sets_off_has_its_job(scene):
    result = htt("-b", "-p", scene("holder", "mutex").pid, "--when", "block>50", "-d", "50ms",
                 "--heap", status=1)
    assert result.stdout.count("no heap census") == 1


def test_a_recording_keeps_the_intervals_that_do_not_meet_it(scene, stream, tmp_path):
    recording = tmp_path / "r"
    run = stream("-f", "json", "-p", scene().pid, "-d", "20ms", "--when", "block>99",
                 "--record", recording)
    wait_until(lambda: recording.exists() and recording.read_text().count("\n") > 3, "intervals")
    assert run.finish() == (0, "") and run.lines.empty()


@pytest.mark.parametrize("figure", ["pause", "heap"])
def test_a_condition_that_the_process_cannot_meet_gets_one_warning(scene, stream, figure):
    arguments = ("-p", scene().pid, "-d", "20ms", "--when", f"{figure}>1")
    run = stream(*arguments, "-n", 0)
    with Terminal() as terminal:
        terminal.htt(*arguments)
        terminal.wait_for(f"'{figure}' is unknown; it needs a JVM")
    assert select.select([run.process.stderr], [], [], PATIENCE)[0]
    status, messages = run.finish()
    assert status == 0 and messages.count("it needs a JVM") == 1


@pytest.mark.parametrize("condition", ["cpu", "cpu<80", "heat>1", "cpu>", "cpu>8,5", "cpu>nan",
                                       "cpu>-1", "cpu>100", "finding>1", "busy"])
def test_a_condition_that_makes_no_sense_is_wrong_usage(condition):
    assert condition in htt("-b", "-p", 1, "--when", condition, status=2).stderr
