"""Recordings of a made-up process, in which every figure is known."""

import json

START_MS = 1769874767000  # 2026-01-31T15:52:47Z


def thread(tid, name, cpu=0, block=0, runs=(), waits=(), blocks=(), **more):
    """A stack is its frames from the outermost, with spaces between: NAME[:LINE][@KIND]."""
    return {"tid": tid, "name": name, "idle": False, "cpu": cpu, "queue": 0, "block": block,
            "wait": 100 - cpu - block, "reason": "running", "sampled": bool(runs), "lock": None,
            "blocked_by": None, "order": runs, "order_wait": waits, "order_block": blocks, **more}


def blocked(tid, name, lock, holder):
    return thread(tid, name, block=100, blocks=["main withdraw"], reason="mutex",
                  off_reason="mutex", blocked_by=holder,
                  lock={"kind": "mutex", "name": lock, "id": "0x10", "current": True})


def frame(text):
    text, _, kind = text.partition("@")
    name, _, line = text.partition(":")
    return {"kind": kind or "native", "name": name, "file": "shop.c" if line else None,
            "line": int(line) if line else None}


def line(number, threads, name="shop", pid=40, **more):
    """The round of one second that starts `number` seconds in."""
    stacks, frames = {}, {}
    threads = [{key: [stacks.setdefault(stack, len(stacks)) for stack in value]
                if key.startswith("order") else value for key, value in each.items()}
               for each in threads]
    packed = [{"frames": [frames.setdefault(text, len(frames)) for text in stack.split()[::-1]]}
              for stack in stacks]
    interval = {"time": START_MS + 1000 * number, "host": "db1", "interval_ms": 1000,
                "snapshots": 10, "every_type": True, "threads": threads, **more,
                "process": {"pid": pid, "name": name, "cpu": sum(t["cpu"] for t in threads)}}
    return json.dumps({"version": 1, "intervals": [interval], "absences": [], "stacks": packed,
                       "frames": [frame(text) for text in frames]}, separators=(",", ":")) + "\n"


def write(path, rounds, **more):
    path.write_text("".join(line(number, threads, **more) for number, threads in enumerate(rounds)))
    return path


def calm():
    return [thread(41, "pricer", cpu=20, runs=["main price:7"] * 3 + ["main render:9"],
                   waits=["main fetch"]),
            thread(42, "till-1", idle=True), thread(43, "till-2", idle=True)]


def jammed():
    return [thread(41, "pricer", cpu=100, runs=["main price:7"] + ["main audit:12"] * 3),
            blocked(42, "till-1", "table_lock", 41), blocked(43, "till-2", "table_lock", 41)]


def incident(path):
    """Ten calm seconds, five jammed ones, and five calm ones."""
    return write(path, [calm()] * 10 + [jammed()] * 5 + [calm()] * 5)
