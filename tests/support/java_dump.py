"""Thread dumps from the JDK's own jstack: the oracle for names, states, frames and monitors."""

import re
import subprocess
from dataclasses import dataclass, field

from support.waiting import PATIENCE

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
