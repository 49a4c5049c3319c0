"""Threads that get in each other's way, or do not, as the argument says."""

import ctypes
import sys
import threading
import time

ACCOUNTS = threading.RLock()
ORDERS = threading.RLock()


def begin(name, function, *arguments):
    threading.Thread(target=function, args=arguments, name=name, daemon=True).start()


def beat():
    while True:
        time.sleep(0.05)


def call_driver():
    ctypes.PyDLL(None).pause()  # PyDLL keeps the GIL


def gil_held():
    for number in range(3):
        begin("beat-{}".format(number), beat)
    begin("driver", lambda: sys.stdin.readline() and call_driver())


def crunch():
    while True:
        pass


def gil_shared():
    for number in range(3):
        begin("crunch-{}".format(number), crunch)


def one_busy():
    begin("crunch", crunch)
    begin("slow beat", lambda: [time.sleep(0.5) for _ in range(10000)])


def transfer(first, second, barrier):
    with first:
        barrier.wait()
        with second:
            pass


def deadlock():
    barrier = threading.Barrier(2)
    begin("debit", transfer, ACCOUNTS, ORDERS, barrier)
    begin("credit", transfer, ORDERS, ACCOUNTS, barrier)


def abandoned():
    gate = threading.Event()
    begin("careless", lambda: ORDERS.acquire() and gate.set())
    gate.wait()
    print("ready", flush=True)
    with ORDERS:
        pass


globals()[sys.argv[1]]()
print("ready", flush=True)
time.sleep(3600)
