"""Each way that htt arrives on a machine, from the committed tree and outside the checkout.

It installs and removes the Debian package, so it runs only when named, as .ci/run does.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.namespace import Namespace, only_child
from support.native import TARGETS
from support.programs import TESTS, frame_names, need, need_root, thread_named
from support.terminal import Terminal

INSTALLED = ["bin/htt", "share/bash-completion/completions/htt", "share/doc/htt/README",
             *(f"share/doc/htt/{page.name}" for page in TESTS.parent.glob("doc/*.md")),
             *(f"share/htt/themes/{theme.name}" for theme in TESTS.parent.glob("themes/*"))]


def run(*command, status=0, **options):
    result = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL,
                            capture_output=True, text=True, **options)
    assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def assert_reports(scene, *htt):
    target = scene("spin", "worker")
    interval = json.loads(run(*htt, "-p", target.pid, "-f", "json", cwd="/").stdout)
    assert interval["process"]["idle_hidden"] == 1
    assert "crunch" in frame_names(thread_named(interval, "spin")["stacks"][0])


def assert_installed(prefix, zsh_folder):
    expected = [*INSTALLED, f"share/zsh/{zsh_folder}/_htt"]
    assert [path for path in expected if not (prefix / path).is_file()] == []
    assert "hot threads top" in run(need("man"), "-M", prefix / "share/man", "htt").stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run(need("git"), "clone", TESTS.parent.as_uri(), folder)
    run(folder / "quickstart", "make", "dist", "static", "deb")
    return folder


@pytest.fixture
def tarball(clone, tmp_path):
    """An empty folder to build in, inside the unpacked sources."""
    (archive,) = clone.glob(".build/htt-*.tar.gz")
    run("tar", "-xf", archive, "-C", tmp_path)
    (top,) = tmp_path.glob("htt-*")
    (top / "build").mkdir()
    return top / "build"


def test_a_clone_runs_and_installs(clone, scene, tmp_path):
    assert_reports(scene, clone / "quickstart", "run")
    run(clone / "quickstart", "make", "install", f"DESTDIR={tmp_path}")
    assert_installed(tmp_path / "usr/local", "site-functions")
    assert_reports(scene, tmp_path / "usr/local/bin/htt")
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""


def test_the_tarball_holds_all_but_the_dot_files(clone, tarball):
    files = run("git", "ls-files", cwd=clone).stdout.split()
    assert [name for name in files if name[0] != "." and not (tarball.parent / name).exists()] == []


def test_the_tarball_installs(tarball, scene, tmp_path):
    run("../configure", f"--prefix={tmp_path}/prefix", cwd=tarball)
    run("make", f"-j{os.cpu_count()}", "install", cwd=tarball)
    shutil.rmtree(tarball.parent)
    assert_installed(tmp_path / "prefix", "site-functions")
    assert_reports(scene, tmp_path / "prefix/bin/htt")


def test_configure_names_the_packages_that_are_missing(tarball):
    complaint = run("../configure", f"PKG_CONFIG_LIBDIR={tarball}", cwd=tarball, status=1).stderr
    assert ("apt-get install libncurses-dev libproc2-dev libelf-dev libdw-dev libjansson-dev "
            "libinih-dev zlib1g-dev liblzma-dev libunwind-dev") in complaint


def test_the_package_installs_and_leaves(clone, scene):
    need_root()
    (package,) = clone.glob(".build/htt_*.deb")
    assert "libproc2" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg", "--path-include=/usr/share/*", "--install", package)
    try:
        assert_installed(Path("/usr"), "vendor-completions")
        assert_reports(scene, "/usr/bin/htt")
    finally:
        run("dpkg", "--purge", "htt")
    assert not Path("/usr/bin/htt").exists()


@pytest.fixture
def in_empty_root(clone, tmp_path):
    """The command that runs the static program in a root with nothing else but /proc."""
    need_root()
    root = tmp_path / "root"
    (root / "proc").mkdir(parents=True)
    shutil.copy(clone / ".build/htt-static", root / "htt")
    return [need("unshare"), f"--root={root}", "--mount-proc", "/htt"]


def test_the_static_file_needs_nothing(in_empty_root, scene):
    assert_reports(scene, *in_empty_root)


def test_the_static_file_says_when_terminfo_is_missing(in_empty_root, scene):
    with Terminal() as terminal:
        terminal.run(*in_empty_root, "-p", scene("spin").pid)
        assert terminal.status() == 1
        terminal.wait_for("no terminfo entry for terminal 'tmux-256color'")


def test_the_static_file_loads_no_library_where_there_are_some(clone):
    with Namespace() as box, Terminal() as terminal:
        # As a user whom /etc/passwd does not know.
        target = box.start(need("setpriv"), "--reuid=54321", TARGETS / "scene", "spin")
        terminal.run(*box.prefix, clone / ".build/htt-static")
        terminal.filter(str(target.inner))
        terminal.wait_for_selection("scene")
        terminal.press("Enter")
        terminal.wait_for("spin +crunch")
        assert ".so" not in Path(f"/proc/{only_child(terminal.pid)}/maps").read_text()
