"""A real OpenSearch node, at rest and under load."""

import json
import re

import pytest

from support import opensearch
from support.java_dump import assert_resting_threads_match, java_names, jstack, sample
from support.programs import htt, report, reports
from support.waiting import wait_until

SEARCH = "org.opensearch.search.SearchService.executeQueryPhase"


@pytest.fixture(scope="module")
def node():
    with opensearch.running_node() as started:
        yield started


def test_an_idle_node_shows_next_to_nothing(node):
    def shown():
        (interval,) = reports("-p", node.pid, "-N", "all")
        return [thread["name"] for thread in interval["threads"]]

    wait_until(lambda: not shown(), shown)
    everything = report(node.pid)
    assert len(everything["threads"]) == everything["process"]["threads"] > 25
    assert everything["process"]["name"] == "org.opensearch.bootstrap.OpenSearch"


def test_a_healthy_node_has_no_findings_at_rest_or_under_load(node):
    """A noisy machine may starve any process, and a JVM pauses."""
    def findings():
        return [finding["text"] for interval in reports("-p", node.pid, "-d", "40ms", "-n", 100)
                for finding in interval["findings"]
                if finding["kind"] not in ("starvation", "pauses")]

    assert findings() == []
    with node.load("script"):
        assert findings() == []


def test_its_threads_are_as_jstack_shows_them(node):
    node.fill()
    before = jstack(node.jdk, node.pid)
    interval = report(node.pid, "-d", "20ms", "-s", 1)
    assert assert_resting_threads_match(interval, before, jstack(node.jdk, node.pid)) >= 12


def groups(text):
    """The frames of each thread's first group, in the es format, by the thread's name."""
    blocks = (block.split("\n") for block in text.split("usage by thread ")[1:])
    return {lines[0]: [line for line in lines if line.startswith(" " * 7)] for lines in blocks
            if "10/10" in lines[1]}


def test_es_frames_are_those_of_hot_threads_itself(node):
    answer = node.request("GET", "/_nodes/hot_threads?threads=999&ignore_idle_threads=false")
    theirs = groups(answer)
    ours = groups(htt("-p", node.pid, "-f", "es", "-N", "all", "-i").stdout)
    # Not the pools' threads, which move between two ways of waiting.
    steady = [name for name in theirs if name in ours and "[T#" not in name]
    assert len(steady) >= 4
    assert {name: ours[name] for name in steady} == {name: theirs[name] for name in steady}


@pytest.mark.parametrize("kind", opensearch.LOADS)
def test_every_default_report_shows_a_search_thread_in_its_search(node, kind):
    with node.load(kind):
        for _ in range(20):
            (interval,) = reports("-p", node.pid)
            assert any("[search]" in thread["name"] and SEARCH in java_names(stack)
                       for thread in interval["threads"] for stack in thread["stacks"]), interval


@pytest.mark.parametrize("kind", opensearch.LOADS)
def test_samples_of_search_threads_reach_the_root(node, kind):
    with node.load(kind):
        stacks = sample(node.pid, "[search]", 1000)
    broken = [stack for stack in stacks
              if stack["truncated"] or java_names(stack)[-1:] != ["java.lang.Thread.run"]]
    assert len(broken) <= len(stacks) / 100, broken[:3]
    assert sum(SEARCH in java_names(stack) for stack in stacks) > 0.8 * len(stacks)


def test_its_pools_are_as_its_own_api_gives_them(node):
    node.fill()
    own = {row["name"]: row for row in json.loads(node.request(
        "GET", "/_cat/thread_pool?format=json&h=name,size,max"))}
    found = report(node.pid, "-d", "200ms")["pools"]
    pools = {match[1]: pool for pool in found
             if (match := re.search(r"\b(write|refresh|generic)\b", pool["name"]))}
    assert "write" in pools and "generic" in pools, found
    for name, pool in pools.items():
        assert (pool["max"], pool["queued"]) == (int(own[name]["max"] or own[name]["size"]), 0)
