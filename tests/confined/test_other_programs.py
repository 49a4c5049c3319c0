"""Programs not built on glibc for x86-64: right stacks, or figures and an honest note."""

import pytest
from support.native import build_chain, has_run, outer_names, settle, share_of
from support.programs import report, thread_named


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["shared", "static"])
def test_musl(start, tmp_path, flags):
    target = start(
        build_chain(tmp_path, "-O2", *flags, compiler="musl-gcc"), "spin", "condition", "sleep"
    )
    settle(target.pid, running=["spin"])
    interval = report(target.pid)
    assert (
        share_of(
            thread_named(interval, "spin"),
            lambda stack: has_run(outer_names(stack), "inner_spin", "middle", "outer"),
        )
        == 1
    )
    for name in ("condition", "sleep"):
        thread = thread_named(interval, name)
        (stack,) = thread["stacks"]
        assert thread["wait"] == 100
        assert stack["truncated"] or has_run(outer_names(stack), f"inner_{name}", "middle", "outer")


def test_32_bit(start, tmp_path):
    target = start(build_chain(tmp_path, "-m32", "-O2"), "spin", "sleep", "mutex")
    settle(target.pid, running=["spin"])
    interval = report(target.pid)
    assert interval["threads"][0]["name"] == "spin" and interval["threads"][0]["cpu"] > 0
    assert thread_named(interval, "sleep")["reason"] == "sleep"
    assert thread_named(interval, "mutex")["block"] is None
    assert not any(thread["stacks"] for thread in interval["threads"])
    assert "32-bit" in interval["notes"][0]
