"""A real terminal to run htt in: tmux, on a socket of its own.

    with Terminal() as terminal:
        terminal.htt("-p", pid)
        terminal.wait_for("spin")
        terminal.press("Enter")
"""

import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from support.programs import HTT, need
from support.waiting import PATIENCE, wait_until

CONFIG = """
set -g status off
set -g escape-time 0
set -g default-terminal tmux-256color
"""


class Terminal:
    """An interactive shell, in `folder` if that is given. Leaving the `with` hangs it up."""

    def __init__(self, width=80, height=24, folder=None):
        self._home = tempfile.TemporaryDirectory(prefix="htt-terminal-")
        self._scratch = Path(self._home.name)
        (self._scratch / "config").write_text(CONFIG)
        self._client = [need("tmux"), "-u", "-S", self._scratch / "socket"]
        shell = "exec env -u TMUX -u ENV PS1='$ ' HISTFILE=/dev/null bash --norc --noediting -i"
        self.tmux("-f", self._scratch / "config", "new-session", "-d", "-x", width, "-y", height,
                  "-c", folder or self._scratch, shell)
        self.wait_for(r"^\$")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        self._home.cleanup()

    def tmux(self, *arguments):
        command = [str(word) for word in (*self._client, *arguments)]
        return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=PATIENCE).stdout

    def variable(self, name):
        """One of tmux's, such as alternate_on or cursor_y."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def hang_up(self):
        """As a lost ssh connection does."""
        subprocess.run([*self._client, "kill-server"], capture_output=True, timeout=PATIENCE)

    def run(self, *command, redirect="", **environment):
        """Starts a command from the shell. `pid` is then its own."""
        for name in ("pid", "status"):
            (self._scratch / name).unlink(missing_ok=True)
        scratch = shlex.quote(str(self._scratch))
        words = ["env", *(f"{name}={value}" for name, value in environment.items()), *command]
        (self._scratch / "command").write_text(
            f"echo $$ >{scratch}/pid; exec {shlex.join(map(str, words))} {redirect}\n")
        self.shell(f"printf '\\033[H\\033[2J'; sh {scratch}/command")
        self.pid = self._number("pid")

    def htt(self, *arguments, **options):
        self.run(HTT, *arguments, **options)

    def shell(self, line):
        """Types a line for the shell, such as `fg`, whose exit status `status()` then gives."""
        (self._scratch / "status").unlink(missing_ok=True)
        self.type(f"{line}; echo $? >{shlex.quote(str(self._scratch))}/status\n")

    def status(self):
        """Waits for the command to end, or to be suspended."""
        return self._number("status")

    def _number(self, name):
        path = self._scratch / name
        return int(wait_until(lambda: path.exists() and path.read_text().endswith("\n")
                              and path.read_text(), lambda: f"the {name}, at\n{self.text()}"))

    def press(self, *keys):
        """By tmux's names: q, Enter, Escape, Tab, Space, Up, NPage, C-z, F1."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self._send(text.encode())

    def _send(self, data):
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in data))

    def click(self, x, y, button=0):
        """Counting from 0. The wheel is buttons 64 and 65."""
        if self.variable("mouse_sgr_flag") == "1":
            down, up = (f"\033[<{button};{x + 1};{y + 1}{end}".encode() for end in "Mm")
        else:
            down, up = (b"\033[M" + bytes([32 + code, 33 + x, 33 + y]) for code in (button, 3))
        self._send(down if button >= 64 else down + up)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def text(self, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def lines(self):
        return self.text().split("\n")[:-1]

    def selected(self):
        """The selected row: htt keeps the terminal's cursor on it."""
        *lines, y = self.tmux("capture-pane", "-p", ";", "display-message", "-p",
                              "#{cursor_y}").split("\n")[:-1]
        return lines[int(y)]

    def until(self, condition, what, patience=PATIENCE):
        return wait_until(condition, lambda: f"{what}, at\n{self.text()}", patience)

    def wait_for(self, pattern, patience=PATIENCE):
        """Returns the match of a regular expression, in which ^ and $ are a line's ends."""
        return self.until(lambda: re.search(pattern, self.text(), re.M), repr(pattern), patience)

    def wait_for_no(self, pattern, patience=PATIENCE):
        self.until(lambda: not re.search(pattern, self.text(), re.M), f"no {pattern!r}", patience)

    def wait_for_selection(self, pattern):
        return self.until(lambda: re.search(pattern, self.selected()), f"{pattern!r} selected")

    def filter(self, text):
        """Narrows the list on show."""
        self.type(f"/{text}\r")
        self.wait_for(rf"^Filter: {re.escape(text)} .*clears it")
