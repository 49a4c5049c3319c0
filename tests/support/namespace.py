"""A PID namespace with a /proc of its own: a whole machine, as far as an htt inside it can tell."""

import json
import select
import subprocess
from pathlib import Path

from support.programs import HTT, need, need_root
from support.waiting import PATIENCE, wait_until


def only_child(pid):
    return int(wait_until(Path(f"/proc/{pid}/task/{pid}/children").read_text, "a child"))


class Namespace:
    """All that runs in it ends with it. Pids are the namespace's own."""

    def __init__(self):
        need_root()
        self.started = []
        # The shell is process 1, which reaps orphans while it waits.
        outer = self._spawn([need("unshare"), "--pid", "--fork", "--mount-proc", "--kill-child",
                             "sh", "-c", "echo ready; cat; :"], ready=True)
        self.prefix = [need("nsenter"), "--target", str(only_child(outer.pid)), "--pid", "--mount",
                       "--wd=."]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.started[0].kill()
        for process in self.started:
            with process:
                process.wait(PATIENCE)

    def _spawn(self, command, ready, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, **options}
        process = subprocess.Popen([str(word) for word in command], **options)
        self.started.append(process)
        if ready:
            assert select.select([process.stdout], [], [], PATIENCE)[0], f"{command} is silent"
            assert process.stdout.readline() == "ready\n"
        return process

    def start(self, *command, ready=True, **options):
        """Gives the Popen of its nsenter, with the command's pid as `inner` and as `outer`."""
        process = self._spawn([*self.prefix, *command], ready, **options)
        process.outer = only_child(process.pid)
        status = Path(f"/proc/{process.outer}/status").read_text()
        process.inner = int(status.partition("NSpid:")[2].partition("\n")[0].split()[-1])
        return process

    def run(self, *command, status=0):
        result = subprocess.run([str(word) for word in (*self.prefix, *command)], text=True,
                                stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * PATIENCE)
        assert result.returncode == status, f"{command}: {result.returncode}\n{result.stderr}"
        return result

    def reports(self, *arguments, **options):
        output = self.run(HTT, "-f", "json", *arguments, **options).stdout
        return [json.loads(line) for line in output.splitlines()]

    def rounds(self, *arguments):
        """Starts an endless report. Gives a function that reads on until a round meets a test."""
        process = self.start(HTT, "-f", "json", "-n", 0, *arguments, ready=False)

        def read_round():
            lines = [json.loads(process.stdout.readline())]
            while lines[-1]["following"]:
                lines.append(json.loads(process.stdout.readline()))
            return lines

        seen = []

        def until(test):
            def attempt():
                seen[:] = read_round()
                return test(seen)

            wait_until(attempt, lambda: f"a round unlike {json.dumps(seen)[:4000]}")
            return list(seen)

        return until
