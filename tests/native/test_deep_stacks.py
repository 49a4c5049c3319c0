"""Running stacks that are deeper than the 64 KiB that perf copies."""

from support.native import Following, build, outer_names
from support.waiting import wait_until


def samples(start, folder, mode, count):
    target = start(build(folder / "deep", "gcc", "deep.c", "-O1"), mode)
    stacks = []
    with Following(target.pid, "-s", 50, "-d", "200ms") as following:

        def enough():
            (thread,) = following.next()["threads"]
            taken = (thread["stacks"][index] for index in thread["order"])
            stacks.extend(s for s in taken if s["frames"][0]["name"].startswith("under_"))
            return len(stacks) >= count

        wait_until(enough, "samples")
    return stacks


def test_outer_frames_that_hold_still_are_kept(start, tmp_path):
    stacks = samples(start, tmp_path, "steady", 50)
    whole = [outer_names(stack) for stack in stacks if not stack["truncated"]]
    assert len(whole) > 0.8 * len(stacks)
    for names in whole:
        assert names[:1003] == ["under_left", *["descend"] * 1000, "left", "main"]


def test_outer_frames_that_keep_changing_are_soon_left_out(start, tmp_path):
    """At first, two reads can agree by chance. The recursion below the change is always right."""
    stacks = samples(start, tmp_path, "switching", 200)[100:]
    for stack in stacks:
        assert "copy" in stack["truncated"]
        assert set(outer_names(stack)[1:]) == {"descend"}
