"""URLs as hosted databases hand them out, against a server with TLS and a password."""

import socket

import pytest
from ruamel.yaml import YAML

from laneway.errors import Unavailable
from laneway_kit.database import Database
from tests.support.certificates import self_signed
from tests.support.pages import ROOT
from tests.support.postgresql import PASSWORD, running_pgbouncer, running_postgresql
from tests.support.workspace import by_session, conversations, echoes, workspace

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]

ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


@pytest.fixture(scope="module")
def server():
    with running_postgresql() as server:
        yield server


def url(server, query, host="127.0.0.1", database="postgres"):
    """The certificate names 127.0.0.1, and not localhost."""
    return f"postgresql://laneway:{PASSWORD}@{host}:{server.port}/{database}?{query}"


async def is_encrypted(url):
    async with Database.open(url) as database:
        return await database.fetchval(ENCRYPTED)


@pytest.mark.parametrize("query", ["sslmode=require", "sslmode=prefer", "sslmode=verify-ca", ""])
async def test_no_url_weakens_the_production_overlays_check(server, query, monkeypatch):
    overlay = YAML(typ="safe").load(ROOT / "k8s/overlays/production/kustomization.yaml")
    given = [line for each in overlay["configMapGenerator"] for line in each["literals"]]
    monkeypatch.setenv("PGSSLMODE", dict(line.split("=") for line in given)["PGSSLMODE"])
    monkeypatch.setenv("PGSSLROOTCERT", server.certificate)
    assert await is_encrypted(url(server, query))
    with pytest.raises(Unavailable, match=r"Hostname mismatch.*PGSSLMODE=verify-full"):
        await is_encrypted(url(server, query, "localhost"))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sslmode=require&channel_binding=require", "channel_binding=require"),
        ("sslmode=verify-full&sslrootcert=system", "sslmode=verify-full"),
        ("sslrootcert=system", "sslrootcert=system"),
    ],
)
async def test_the_systems_authorities_vouch_for_the_server(
    server, query, cause, monkeypatch, tmp_path
):
    monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
    assert await is_encrypted(url(server, query))
    with pytest.raises(Unavailable, match=f"Hostname mismatch.*{cause}"):
        await is_encrypted(url(server, query, "localhost"))
    monkeypatch.setenv("SSL_CERT_FILE", self_signed(tmp_path / "stranger")[0])
    with pytest.raises(Unavailable, match=f"{cause}.*sslrootcert"):
        await is_encrypted(url(server, query))


@pytest.mark.parametrize("query", ["sslmode=require", "ssl=true", "requiressl=1"])
async def test_a_demand_for_tls_is_met_or_named(server, query):
    assert await is_encrypted(url(server, query, "localhost"))
    with running_pgbouncer(server) as plain, pytest.raises(Unavailable, match="offers no TLS"):
        await is_encrypted(f"{plain}/postgres?{query}")


async def test_a_parameter_that_a_pooler_refuses_is_named(server):
    with running_pgbouncer(server) as pooler, pytest.raises(Unavailable, match="work_mem"):
        await is_encrypted(f"{pooler}/postgres?work_mem=5MB")


async def test_keepalives_are_set_on_the_socket(server):
    query = "keepalives_idle=31&keepalives_interval=7&keepalives_count=4&tcp_user_timeout=9000"
    options = ("TCP_KEEPIDLE", "TCP_KEEPINTVL", "TCP_KEEPCNT", "TCP_USER_TIMEOUT")
    async with Database.open(url(server, query)) as database, database.connection() as sql:
        own = sql._transport.get_extra_info("socket")
        values = [own.getsockopt(socket.IPPROTO_TCP, getattr(socket, name)) for name in options]
        assert values == [31, 7, 4, 9000]
        assert own.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)


def test_the_local_stack_takes_such_a_url_or_names_its_fault(server, tmp_path):
    server.create("hosted")
    query = "sslmode=require&channel_binding=require&connect_timeout=15&keepalives_idle=30"
    hosted = url(server, query, database="hosted")
    with workspace(tmp_path) as space:
        space.write(messages := conversations(3, 2))
        space.environment["LANEWAY_DATABASE_URL"] = f"{hosted}&sslrootcert=/nowhere/ca.crt"
        assert "sslrootcert" in space.run("cat").stderr
        space.environment["LANEWAY_DATABASE_URL"] = f"{hosted}&sslrootcert={server.certificate}"
        assert space.run("cat").returncode == 0
        assert by_session(space.replies()) == echoes(messages)
        assert "in place of channel_binding" in (space.data_dir / "logs/queue.log").read_text()


async def test_a_pooler_that_was_not_declared_is_given_no_lasting_setting(server):
    with running_pgbouncer(server) as pooler:
        async with Database.open(f"{pooler}/postgres") as database:
            async with database.connection(indexes_only=True) as sql:
                assert sql.is_in_transaction()
            assert await database.fetchval("SHOW enable_seqscan") == "on"
