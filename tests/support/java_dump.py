"""Java stacks in htt's reports, and the JDK's own jstack as the oracle for them."""

import re
import subprocess
from dataclasses import dataclass, field

from support.programs import reports
from support.waiting import PATIENCE, wait_until

HEADING = re.compile(r'"(?P<name>.*)" #\d+ (?:\[\d+\] )?(?P<daemon>daemon )?.* nid=(?P<tid>\w+)')
FRAME = re.compile(r"\tat (?P<name>[^(]+)\((?:[\w.]+(?:@[^/]+)?/)?(?P<place>.*)\)")
LOCKED = re.compile(r"\t- locked <(?P<address>\w+)> \(a (?P<class>.*)\)")
WAITING = re.compile(r"\t- waiting (?:on|to re-lock in wait\(\)) <(?P<address>\w+)>")


@dataclass
class DumpedThread:
    name: str
    daemon: bool
    state: str = None
    frames: list = field(default_factory=list)  # as spell() gives them
    monitors: dict = field(default_factory=dict)  # lists of classes, by the frame's position
    released: str = None  # the address of the object whose wait() it is in


def spell(frame):
    """A frame of htt's JSON, as NAME(PLACE)."""
    if frame.get("line") == -2:
        return f"{frame['name']}(Native Method)"
    line = f":{frame['line']}" if frame.get("file") and frame.get("line") else ""
    return f"{frame['name']}({frame.get('file') or 'Unknown Source'}{line})"


def java_frames(stack):
    return [frame for frame in stack["frames"] if frame["kind"] == "java"]


def _take_line(thread, line, release):
    if line.startswith("   java.lang.Thread.State: "):
        thread.state = line.split()[1]
    elif match := FRAME.fullmatch(line):
        # JDK 8 makes up a hash for each lambda's class when it first prints it.
        name = re.sub(r"/\d+\.", ".", match["name"]) if release == 8 else match["name"]
        thread.frames.append(f"{name}({match['place']})")
    elif match := WAITING.match(line):
        thread.released = match["address"]
    elif (match := LOCKED.match(line)) and match["address"] != thread.released:
        name = re.sub(r"java\.lang\.Class for (.*)", r"\1.class", match["class"])
        thread.monitors.setdefault(len(thread.frames) - 1, []).append(name)


def jstack(jdk, pid):
    """The Java threads by their kernel ids."""
    output = subprocess.run([jdk.tool("jstack"), str(pid)], capture_output=True, check=True,
                            timeout=PATIENCE).stdout.decode(errors="replace")
    threads = {}
    thread = None
    for line in output.split("\nJNI global ref")[0].split("\n"):
        if match := HEADING.match(line):
            thread = DumpedThread(match["name"], bool(match["daemon"]))
            threads[int(match["tid"], 0)] = thread
        elif thread:
            _take_line(thread, line, jdk.release)
    return threads


def java_names(stack):
    return [frame["name"] for frame in java_frames(stack)]


def only_stack(thread):
    """Of a thread that stays where it is."""
    (stack,) = thread["stacks"]
    return stack


def assert_same_as_dump(thread, dumped):
    """Holds a thread of htt's JSON against what jstack says of it."""
    # jstack writes a character beyond the basic plane as two halves that are no UTF-8.
    if "\ufffd" not in dumped.name:
        assert thread["name"] == dumped.name
    assert (thread["java_state"], thread["daemon"]) == (dumped.state, dumped.daemon), dumped.name
    if not dumped.frames:
        assert not any(map(java_frames, thread["stacks"])), dumped.name
        return
    stack = only_stack(thread)
    frames = java_frames(stack)
    assert [spell(frame) for frame in frames] == dumped.frames, dumped.name
    assert stack["truncated"] is None, dumped.name
    held = {index: frame["monitors"].split(", ")
            for index, frame in enumerate(frames) if frame.get("monitors")}
    assert held == dumped.monitors, dumped.name


def assert_resting_threads_match(interval, before, after):
    """Compares the threads that are alike in two dumps. Returns how many have Java frames."""
    threads = {thread["tid"]: thread for thread in interval["threads"]}
    resting = [tid for tid in before if before[tid] == after.get(tid)
               and before[tid].name != "Attach Listener"  # which jstack itself starts
               and threads[tid]["cpu"] == 0 and threads[tid]["queue"] == 0]
    for tid in resting:
        assert_same_as_dump(threads[tid], before[tid])
    return sum(bool(before[tid].frames) for tid in resting)


def sample(pid, name, count):
    """At least `count` samples, taken on the CPU, of the threads with `name` in their names."""
    stacks = []

    def enough():
        for interval in reports("-p", pid, "-N", 8, "-s", 500, "-d", "500ms", "-n", 2):
            for thread in interval["threads"]:
                if name in thread["name"] and thread["sampled"]:
                    stacks.extend(thread["stacks"][index] for index in thread["order"])
        return len(stacks) >= count

    wait_until(enough, lambda: f"{count} samples of {name}, not {len(stacks)}")
    return stacks
