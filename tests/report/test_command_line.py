"""Options, the config file, help and completions, through the program itself."""

import json
import re
import shlex
import subprocess

import pytest

from support.programs import HTT, TESTS, htt, need, report, thread_named

NO_SUCH_PID = 2**22 + 1  # past the kernel's limit


def only_message(result):
    assert result.stdout == ""
    assert re.fullmatch(r"htt: [^\n]+; [^\n]+\n", result.stderr), "one line: the cause; the cure"
    return result.stderr


def long_options():
    return re.findall(r"^[ *] (?:-\w,|   ) (--[\w-]+)", htt("--help").stdout, re.M)


def test_help_fits_a_terminal_and_needs_no_sound_config(own_settings):
    (own_settings / "config").write_text("nonsense\n")
    assert max(map(len, htt("-h").stdout.splitlines())) <= 80
    assert {"--pid", "--interval", "--serve", "--version"} <= set(long_options())
    assert re.fullmatch(r"htt \d+\.\d+\.\d+\n", htt("--version").stdout)


@pytest.mark.parametrize("arguments, cause", [
    (["--colour"], "no option '--colour'"),
    (["1234"], "-p PID"),
    (["-p", NO_SUCH_PID, "-d", "soon"], "'soon' is no value for --interval"),
    (["-p", NO_SUCH_PID, "-f", "\033[2J"], "'?[2J' is no value for --format"),
    (["-p", NO_SUCH_PID, "--when", "never"], "never"),
    (["-p", "0"], "'0' is no process id"),
    (["-p", "99999999999"], "'99999999999' is no process id"),
    ([], "a report needs a process"),
])
def test_wrong_usage_gets_one_message_and_status_2(arguments, cause):
    assert cause in only_message(htt(*arguments, status=2))


def test_a_missing_process_is_a_failure_that_loses_no_file(tmp_path):
    earlier = tmp_path / "report.txt"
    earlier.write_text("yesterday's")
    assert str(NO_SUCH_PID) in only_message(htt("-p", NO_SUCH_PID, "-o", earlier, status=1))
    assert earlier.read_text() == "yesterday's"


def test_version_1_of_the_config_file_sets_the_defaults(scene, own_settings):
    (own_settings / "config").write_bytes((TESTS / "report/config-v1").read_bytes())
    target = scene("epoll:4")
    first, _ = map(json.loads, htt("-p", target.pid).stdout.splitlines())
    assert first["type"] == "wait"
    assert [len(thread["order"]) for thread in first["threads"]] == [2] * 5

    text = htt("-p", target.pid, "-f", "text", "-n1", "-N2", "--hide-idle").stdout
    assert "type=wait, interval=100ms, threads=2, snapshots=2, idle=hidden\n" in text


@pytest.mark.parametrize("name, text", [
    ("config", "# mine\r\nthreads = many\r\n"),
    ("idle", "\nnonsense\n"),
])
def test_a_broken_file_is_named_with_its_line(scene, own_settings, name, text):
    (own_settings / name).write_text(text)
    assert f"{own_settings / name}:2: " in only_message(htt("-p", scene().pid, status=2))


def test_a_users_idle_rules_extend_the_built_in_ones(scene, own_settings):
    target = scene("read=reader", "epoll")
    assert not thread_named(report(target.pid), "reader")["idle"]
    (own_settings / "idle").write_text("thread = reader\n")
    extended = report(target.pid)
    assert thread_named(extended, "reader")["idle"] and thread_named(extended, "epoll")["idle"]


def bash_completes(*words):
    script = htt("--completions", "bash").stdout + f"""
        COMP_WORDS=(htt {shlex.join(words)}) COMP_CWORD={len(words)}
        _htt htt "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    return subprocess.check_output([need("bash"), "-c", script], text=True).split()


def test_bash_completes_options_and_their_values(scene):
    assert bash_completes("--") == long_options() + ["--"]
    assert bash_completes("-t", "") == ["cpu", "wait", "block", "mem"]
    assert bash_completes("--format", "=", "j") == ["json", "jstack"]
    assert bash_completes("-d", "") == []
    assert bash_completes("--replay", str(HTT)[:-1]).count(str(HTT)) == 1
    pid = str(scene().pid)
    assert pid in bash_completes("-p", pid)


def test_zsh_is_given_every_option():
    # Bash reads these quotes and braces as zsh does.
    script = "_arguments() { printf '%s\\n' \"$@\"; }\n" + htt("--completions", "zsh").stdout
    given = subprocess.check_output([need("bash"), "-c", script], text=True)
    assert re.findall(r"^\*?(--[\w-]+)=?\[", given, re.M) == long_options()
    assert re.search(r"^-t\+\[.*\]:TYPE:\(cpu wait block mem\)$", given, re.M)
