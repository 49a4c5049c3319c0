"""These tests change the kernel's settings, so they exist only inside a guest of ./run."""

from pathlib import Path

if "htt.guest" not in Path("/proc/cmdline").read_text().split():
    collect_ignore_glob = ["test_*.py"]
