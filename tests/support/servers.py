"""Debian's Tomcat, PostgreSQL, Redis and nginx, on loopback and in a test's own PID namespace."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import threading
import urllib.request
from pathlib import Path

from support.programs import TESTS, missing, need
from support.waiting import PATIENCE, wait_until

TOMCAT = Path("/usr/share/tomcat10")
JDBC_DRIVER = Path("/usr/share/java/postgresql.jar")
WORKERS = 8
QUIET = {"ready": False, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

SERVER_XML = """<Server port="-1"><Service name="Catalina">
  <Connector address="127.0.0.1" port="{port}" maxThreads="{workers}" minSpareThreads="2"/>
  <Engine name="Catalina" defaultHost="localhost"><Host name="localhost"/></Engine>
</Service></Server>"""

CONTEXT_XML = '<Context><JarScanner scanClassPath="false"/></Context>'

NGINX_CONF = """daemon off; pid nginx.pid; error_log stderr; worker_processes {workers}; events {{}}
http {{
    access_log off; gzip on; gzip_comp_level 9; gzip_types *;
    server {{
        listen 127.0.0.1:{port}; keepalive_requests 1000000;
        location / {{ return 200 done; }}
        location /big {{ root {folder}; }}
    }}
}}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def get(port, path="/"):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError):
        return opener.open(f"http://127.0.0.1:{port}{path}", timeout=PATIENCE).read() == b"done"
    return False


def ask_without_waiting(port, path):
    client = socket.create_connection(("127.0.0.1", port))
    client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    return client


@contextlib.contextmanager
def load(request):
    """One client that makes about 50 requests a second, which any of these keeps up with."""
    done = threading.Event()
    answers = []

    def keep_asking():
        while not done.wait(0.02):
            answers.append(request())

    client = threading.Thread(target=keep_asking)
    client.start()
    try:
        yield
    finally:
        done.set()
        client.join()
    assert answers and all(answers)


def start_tomcat(box, base):
    if not (TOMCAT.is_dir() and JDBC_DRIVER.exists()):
        missing("tomcat10-common and libpostgresql-jdbc-java")
    port = free_port()
    classes = base / "webapps/ROOT/WEB-INF/classes"
    for folder in classes, base / "conf":
        folder.mkdir(parents=True)
    (base / "conf/server.xml").write_text(SERVER_XML.format(port=port, workers=WORKERS))
    (base / "conf/context.xml").write_text(CONTEXT_XML)
    subprocess.run([need("javac"), "-g", "-proc:none", "-cp", TOMCAT / "lib/*", "-d", classes,
                    TESTS / "waits/Shop.java"], check=True)
    path = f"{TOMCAT}/bin/bootstrap.jar:{TOMCAT}/bin/tomcat-juli.jar:{JDBC_DRIVER}"
    server = box.start(need("java"), "-Xmx128m", "-XX:+PerfDisableSharedMem", "-cp", path,
                       f"-Dcatalina.home={TOMCAT}", f"-Dcatalina.base={base}",
                       "org.apache.catalina.startup.Bootstrap", "start", **QUIET)
    wait_until(lambda: get(port), "Tomcat")
    server.port = port
    return server


def start_postgres(box, folder):
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None) or missing("postgresql")
    shutil.chown(folder, "nobody")
    nobody = [need("setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups",
              "env", "-C", folder]
    port = free_port()
    box.run(*nobody, f"{programs}/initdb", "--no-sync", "-A", "trust", "-U", "app", folder / "data")
    server = box.start(*nobody, f"{programs}/postgres", "-D", folder / "data", "-p", port, "-F",
                       "-h", "127.0.0.1", "-k", "", **QUIET)
    server.port = port
    psql = [f"{programs}/psql", "-XqAt", "-h", "127.0.0.1", "-p", str(port), "-Uapp", "postgres"]
    table = "CREATE TABLE stock AS SELECT 100 AS count"
    wait_until(lambda: not subprocess.run([*psql, "-c", table], capture_output=True).returncode,
               "PostgreSQL")
    server.session = lambda: box.start(*psql, ready=False)
    return server


def start_redis(box):
    port = free_port()
    server = box.start(need("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "",
                       **QUIET)

    def ping():
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"PING\r\n")
            return client.recv(16) == b"+PONG\r\n"
        return False

    wait_until(ping, "Redis")
    server.ping = ping
    return server


def start_nginx(box, folder, workers=1):
    """Gives the master. /big costs a worker much compressing."""
    port = free_port()
    (folder / "big").write_bytes(bytes(b"ab"[byte & 1] for byte in os.urandom(1 << 18)))
    (folder / "nginx.conf").write_text(NGINX_CONF.format(port=port, workers=workers, folder=folder))
    nginx = shutil.which("nginx", path="/usr/sbin") or missing("nginx")
    server = box.start(nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr", **QUIET)
    children = Path(f"/proc/{server.outer}/task/{server.outer}/children")
    wait_until(lambda: len(children.read_text().split()) == workers and get(port), "nginx")
    server.port = port
    return server
