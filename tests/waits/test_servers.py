"""Real servers: sick ones lead to the cause, and healthy ones stay quiet."""

import socket

from support import servers
from support.native import tell
from support.programs import HTT
from support.waiting import wait_until

INTERVALS = 100


def first_finding(box, pid, *parts):
    """Of a plain text report, once it has all these parts."""
    seen = [""]

    def found():
        text = box.run(HTT, "-b", "-p", pid).stdout
        seen[0] = " ".join(text.partition("\n  - ")[2].split("\n  - ")[0].split("\n\n")[0].split())
        return all(part in seen[0] for part in parts)

    wait_until(found, lambda: f"{parts} in: {seen[0]}")


def assert_quiet(box, pattern):
    """A noisy machine may starve any process, and a JVM pauses."""
    intervals = box.reports("-p", pattern, "-d", "20ms", "-n", INTERVALS, "-N", "all")
    assert len(intervals) >= INTERVALS
    assert [finding["text"] for interval in intervals for finding in interval["findings"]
            if finding["kind"] not in ("starvation", "pauses", "busy child")] == []
    return intervals


def test_tomcat_is_quiet_until_its_backend_falls_silent(box, server_folder):
    tomcat = servers.start_tomcat(box, server_folder)
    with servers.load(lambda: servers.get(tomcat.port)):
        assert_quiet(box, tomcat.inner)
    at_rest = assert_quiet(box, tomcat.inner)[-1]
    assert not [thread for thread in at_rest["threads"] if "-exec-" in thread["name"]]

    with socket.create_server(("127.0.0.1", 0)) as backend:
        port = backend.getsockname()[1]
        clients = [servers.ask_without_waiting(tomcat.port, f"/price?{port}") for _ in range(12)]
        first_finding(box, tomcat.inner, f"-{tomcat.port}-exec' is exhausted: 8 of 8",
                      "4 tasks are queued", "8 wait in Shop.fetchPrice", f"127.0.0.1:{port}")
        for client in clients:
            client.close()


def test_a_row_lock_is_reached_from_tomcat_through_its_connection_pool(box, server_folder):
    (server_folder / "db").mkdir()
    postgres = servers.start_postgres(box, server_folder / "db")
    tomcat = servers.start_tomcat(box, server_folder)
    reserve = f"/reserve?{postgres.port}"
    assert servers.get(tomcat.port, reserve)
    with servers.load(lambda: servers.get(tomcat.port, reserve)):
        assert_quiet(box, "postgres")
    assert_quiet(box, "postgres")

    holder = postgres.session()
    holder_pid = int(tell(holder, "BEGIN; UPDATE stock SET count = 0; SELECT pg_backend_pid();"))
    clients = [servers.ask_without_waiting(tomcat.port, reserve) for _ in range(10)]
    first_finding(box, tomcat.inner, "is exhausted: 8 of 8", "6 wait in Shop.reserveStock",
                  "within BasicDataSource.getConnection",
                  "2 wait in Shop.reserveStock", f"127.0.0.1:{postgres.port}", "UPDATE waiting")

    waiting = tell(holder, "SELECT string_agg(DISTINCT pid::text, ' ') FROM pg_locks "
                           "WHERE NOT granted;").split()
    assert len(waiting) == 2
    for interval in box.reports("-p", ",".join([*waiting, str(holder_pid)]), "-i", "-d", "100ms"):
        assert interval["threads"][0]["idle"] == (interval["process"]["pid"] == holder_pid)
    for client in clients:
        client.close()


def test_redis_and_nginx_are_quiet_at_rest_and_under_load(box, server_folder):
    redis = servers.start_redis(box)
    nginx = servers.start_nginx(box, server_folder)
    with servers.load(lambda: redis.ping() and servers.get(nginx.port)):
        assert_quiet(box, f"{redis.inner},nginx")
    at_rest = assert_quiet(box, f"{redis.inner},nginx")
    assert [line["threads"] for line in at_rest[-3:] if line["process"]["name"] == "nginx"] == [
        [], []]
