"""The screen on a thousand threads that wait on sockets, with 50,000 sockets on the machine."""

import sys
import time

from measure import Wire, cpu_ms, show
from support.namespace import Namespace, only_child
from support.native import TARGETS
from support.programs import HTT, need

HOLDERS = 6
HOLD_CONNECTIONS = """
import resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (8100, 8100))
listener = socket.create_server(("127.0.0.1", 0))
held = [(socket.create_connection(listener.getsockname()), listener.accept()) for _ in range(4000)]
print("ready", flush=True)
sys.stdin.read()
"""
WARM_UP, SECONDS = 5, 20


def sockets():
    with Namespace() as box:
        for _ in range(HOLDERS):
            box.start(sys.executable, "-c", HOLD_CONNECTIONS)
        target = box.start("prlimit", "--nofile=4096", TARGETS / "waits", "workers", "crowd")
        with Wire(*box.prefix, HTT, "-p", target.inner) as ours, \
                Wire(*box.prefix, need("top"), "-H", "-d", 1, "-p", target.inner) as theirs:
            first = ours.ms_until(b"worker-")
            peers = first + ours.ms_until(rb"127\.0\.0\.1")
            pids = [only_child(wire.process.pid) for wire in (ours, theirs)]
            ours.read_for(WARM_UP)
            before, began = [cpu_ms(pid) for pid in pids], time.monotonic()
            while time.monotonic() - began < SECONDS:
                ours.read_for(0.5)
                theirs.read_for(0.5)
            htt, top = ((cpu_ms(pid) - start) / SECONDS for pid, start in zip(pids, before))
    show("screen, 1000 threads on sockets among 50000", htt, ("top -H", top), "ms/s", 1)
    show("its first figures", first, None, "ms", None)
    show("its first peers", peers, None, "ms", None)
