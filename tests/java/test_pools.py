"""Thread pools, against their own getters."""

from pathlib import Path

import pytest

from support.java import DEFAULT, in_matrix
from support.programs import missing, report
from support.waiting import wait_until

TOMCAT = [Path(f"/usr/share/java/tomcat10-{part}.jar") for part in ("util", "juli")]


def by_getters(target):
    pools = {name: tuple(map(int, figures.split(",")))
             for name, figures in (word.split("=") for word in target.ask("pools").split())}
    # A scheduled pool never outgrows its core, and one of its tasks is not due until tomorrow.
    threads, busy, _, queued = pools["timer"]
    return {**pools, "timer": (threads, busy, 2, queued - 1)}


def by_htt(interval):
    return {pool["name"].rstrip("-#*"): (pool["threads"], pool["busy"], pool["max"], pool["queued"])
            for pool in interval["pools"] if pool["max"] is not None}


@pytest.mark.parametrize("which, flags", [
    (8, []), (DEFAULT, []), (25, ["-XX:+UseZGC"]), in_matrix(11, []), in_matrix(21, []),
    in_matrix(21, ["-XX:+UseShenandoahGC"]), in_matrix(25, ["-XX:+UseCompactObjectHeaders"]),
], ids=str)
def test_pools_agree_with_their_getters_also_after_they_move_and_grow(jvm, watch, which, flags):
    target = jvm("Pools", which=which, flags=flags)
    next_interval = watch(target.pid)
    for _ in range(2):
        wait_until(lambda: by_htt(next_interval()) == by_getters(target),
                   lambda: f"{by_getters(target)}, not {by_htt(next_interval())}", patience=20)
        before = by_getters(target)
        if before["linked"] == (2, 2, 3, 0):
            target.ask("go")
    assert before["linked"] == (3, 3, 3, 40) and before["forked"] == (3, 3, 3, 7)


def test_tomcats_pool_agrees_with_its_getters(jvm):
    if not all(jar.exists() for jar in TOMCAT):
        missing("libtomcat10-java")
    target = jvm("Pools", "tomcat", flags=[f"-Xbootclasspath/a:{':'.join(map(str, TOMCAT))}"])
    pools = by_htt(report(target.pid, "-d", "100ms"))
    assert pools["tomcat"] == by_getters(target)["tomcat"] == (5, 5, 5, 11)
