"""Threads at rest in many ways. Each line of input gets Python's own account of their frames."""

import asyncio
import concurrent.futures
import http.server
import json
import queue
import socket
import sys
import threading
import time

TILL = threading.Lock()
NEVER = threading.Event()


class Cache:
    def __init__(self, slow=False):
        self.guard = threading.RLock()
        if slow:
            time.sleep(3600)

    def refill(self):
        with self.guard:
            time.sleep(3600)

    def look_up(self):
        with self.guard:
            pass


def pay():
    with TILL:
        pass


def construct():
    for turn in range(100):  # until the call is specialised, which from 3.13 adds a shim frame
        Cache(turn == 99)


def recurse(depth):
    return recurse(depth - 1) if depth else NEVER.wait()


def numbers():
    yield from (time.sleep(3600) for _ in range(2))


def größe_計算():
    return sorted([1, 2], key=lambda _: time.sleep(3600))


async def blocking_step():
    time.sleep(3600)


async def handler():
    await blocking_step()


def far_from_the_start():
    body = "".join("    x = {}\n".format(i) + "\n" * (i % 3 * 200) for i in range(300))
    exec(compile("def long():\n" + body + "    time.sleep(3600)\nlong()", "long.py", "exec"))


def begin(name, function, *arguments):
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=True)
    thread.start()
    return thread


def frames_from(frame):
    while frame:
        code = frame.f_code
        yield [getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno]
        frame = frame.f_back


cache = Cache()
pair = socket.socketpair()
TILL.acquire()
refiller = begin("refill", cache.refill)
while cache.guard.acquire(blocking=False):
    cache.guard.release()
begin("look up", cache.look_up)
begin("pay", pay)
begin("join", refiller.join)
begin("queue", queue.Queue().get)
begin("socket", pair[0].recv, 1)
begin("construct", construct)
begin("deep", recurse, 500)
begin("generator", list, numbers())
begin("Zoë's thread, too long for the kernel: 線程 🧵", größe_計算)
begin("coroutine", asyncio.new_event_loop().run_until_complete, handler())
begin("long", far_from_the_start)
begin("event loop", asyncio.new_event_loop().run_forever)
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
begin("server", server.serve_forever, 3600)
spare = concurrent.futures.ThreadPoolExecutor(1, "spare")
spare.submit(int).result()
working = concurrent.futures.ThreadPoolExecutor(1, "working")
working.submit(NEVER.wait)

print("ready", flush=True)
for _ in sys.stdin:
    tops = sys._current_frames()
    others = [each for each in threading.enumerate() if each is not threading.current_thread()]
    print(json.dumps({each.name: list(frames_from(tops[each.ident])) for each in others}))
    sys.stdout.flush()
