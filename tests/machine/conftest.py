"""Fixtures for tests of the whole machine, each of which gets a PID namespace to be that."""

import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from support.namespace import Namespace
from support.programs import missing
from support.waiting import wait_until

NGINX_CONFIG = """
daemon off; worker_processes 2; pid {folder}/pid; error_log {folder}/log;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    gzip on; gzip_comp_level 9; gzip_types *;
    server {{ listen 127.0.0.1:{port}; root {folder}; keepalive_requests 1000000; }}
}}
"""


@pytest.fixture
def box():
    with Namespace() as namespace:
        yield namespace


@pytest.fixture
def folder():
    """One that a server's own user can reach."""
    with tempfile.TemporaryDirectory(prefix="htt-server-") as name:
        os.chmod(name, 0o777)
        yield Path(name)


@pytest.fixture
def nginx(folder, box):
    """The master. /big costs a worker much compressing."""
    program = shutil.which("nginx", path="/usr/sbin:/usr/bin") or missing("nginx")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    (folder / "big").write_bytes(bytes(b"ab"[byte & 1] for byte in os.urandom(1 << 18)))
    (folder / "config").write_text(NGINX_CONFIG.format(folder=folder, port=port))
    master = box.start(program, "-c", folder / "config", "-e", folder / "log", ready=False)
    master.port = port
    children = Path(f"/proc/{master.outer}/task/{master.outer}/children")
    wait_until(lambda: len(children.read_text().split()) == 2, "nginx's workers")
    return master


@pytest.fixture
def psql(folder, box):
    """Starts PostgreSQL. Gives a function that starts a session and sends it statements."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres")) or missing("postgresql")
    tools = found[-1].parent
    user = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "-C", folder)
    box.run(*user, tools / "initdb", "--no-sync", "-A", "trust", "-U", "app", folder / "data")
    box.start(*user, tools / "postgres", "-D", folder / "data", "-k", folder, "-h", "", "-F",
              "-c", "shared_memory_type=mmap", "-c", "dynamic_shared_memory_type=mmap", ready=False)
    state = folder / "data/postmaster.pid"
    wait_until(lambda: state.exists() and "ready" in state.read_text(), "PostgreSQL")

    def session(statements, ready=True):
        return box.start("sh", "-c", '{ echo "$0"; cat; } | "$@"', statements, tools / "psql",
                         "-XqAt", "-h", folder, "-U", "app", "postgres", ready=ready)

    return session
