"""Real OpenSSH servers on loopback ports, with keys and a client config of their own."""

import contextlib
import os
import signal
import socket
import subprocess
from pathlib import Path

from support.programs import HTT, missing, need
from support.waiting import wait_until

SSHD = "/usr/sbin/sshd"

SERVER_CONFIG = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {authorized_keys}
StrictModes no
PidFile none
UsePAM no
PermitUserRC no
PermitRootLogin yes
PasswordAuthentication {passwords}
SetEnv HOME={folder} XDG_CONFIG_HOME={folder}/config
"""

CLIENT_CONFIG = """\
Host {name}
    HostName 127.0.0.1
    Port {port}
    IdentityFile {folder}/user_key
    IdentitiesOnly yes
    IdentityAgent none
    HostKeyAlias site
    UserKnownHostsFile {folder}/known_hosts
    GlobalKnownHostsFile /dev/null
    KexAlgorithms curve25519-sha256
"""


def descendants(pid):
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Host:
    def __init__(self, folder, name, accepts_key):
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self.port = placeholder.getsockname()[1]
        self.config = folder / f"{name}.sshd"
        self.log = folder / f"{name}.log"
        self.config.write_text(SERVER_CONFIG.format(
            port=self.port, folder=folder, passwords="no" if accepts_key else "yes",
            authorized_keys=folder / "user_key.pub" if accepts_key else "none"))
        self.start()

    def start(self):
        self.log.write_text("")
        self.sshd = subprocess.Popen([SSHD, "-D", "-f", self.config, "-E", self.log],
                                     stdin=subprocess.DEVNULL)
        wait_until(lambda: "Server listening" in self.log.read_text(), self.log.read_text)

    def processes(self):
        return [self.sshd.pid, *descendants(self.sshd.pid)] if self.sshd.poll() is None else []

    def remote_htts(self):
        def serves(pid):
            with contextlib.suppress(OSError):
                return Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"\0--serve\0")

        return list(filter(serves, self.processes()))

    def freeze(self):
        signal_all(self.processes(), signal.SIGSTOP)

    def thaw(self):
        signal_all(self.processes(), signal.SIGCONT)

    def die(self):
        signal_all(self.processes(), signal.SIGKILL)
        self.sshd.wait()


class Site:
    """Hosts that are all this machine. `options` make htt reach them."""

    def __init__(self, folder):
        if not os.path.exists(SSHD):
            missing("openssh-server")
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", mode=0o755, exist_ok=True)  # as its service unit would
        self.folder = folder
        self.hosts = []
        for key in ("host_key", "user_key"):
            subprocess.run([need("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", folder / key],
                           check=True)
        (folder / "known_hosts").write_text("site " + (folder / "host_key.pub").read_text())
        self.config = folder / "ssh_config"
        self.config.touch()
        self.options = ["--ssh", f"ssh -F {self.config}", "--remote-htt", HTT]

    def add(self, name, accepts_key=True):
        host = Host(self.folder, name, accepts_key)
        self.hosts.append(host)
        with self.config.open("a") as config:
            config.write(CLIENT_CONFIG.format(name=name, port=host.port, folder=self.folder))
        return host

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in self.hosts:
            host.die()
