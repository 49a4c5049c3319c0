"""Fixtures for tests of the whole machine, each of which gets a PID namespace to be that."""

import pytest

from support import servers
from support.namespace import Namespace


@pytest.fixture
def box():
    with Namespace() as namespace:
        yield namespace


@pytest.fixture
def nginx(server_folder, box):
    return servers.start_nginx(box, server_folder, workers=2)


@pytest.fixture
def psql(server_folder, box):
    """Starts PostgreSQL. Gives a function that starts a session and sends it statements."""
    postgres = servers.start_postgres(box, server_folder)

    def session(statements):
        client = postgres.session()
        print(statements, file=client.stdin, flush=True)
        assert client.stdout.readline() == "ready\n"

    return session
