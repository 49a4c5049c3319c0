"""Keeps the main thread busy in the way that the argument names."""

import ast
import difflib
import inspect
import json
import os
import sys
import time
import zlib


def a3():
    return 1


def a2():
    return a3()


def a1():
    return a2()


def b3():
    yield 1


def b2():
    return sum(b3())


def b1():
    return b2()


def chains():
    while True:
        a1()
        b1()


def library():
    source = inspect.getsource(difflib)
    lines = source.splitlines()[:200]
    while True:
        tree = ast.dump(ast.parse(source))
        json.loads(json.dumps([tree.split("(")[:2000]], indent=1))
        list(difflib.ndiff(lines[:60], [line.swapcase() for line in lines[:60]]))


def pack(data):
    zlib.compress(data)


def count(times=100000):
    for _ in range(times):
        pass


def mixed():
    data = os.urandom(1 << 17)
    while True:
        pack(data)
        count()


def rest():
    time.sleep(0.02)


def bursts():
    while True:
        count()
        rest()


def flickers():
    """Each is over before htt can have been told of a sample in it."""
    while True:
        count(5000)
        time.sleep(0.002)


print("ready", flush=True)
globals()[sys.argv[1]]()
