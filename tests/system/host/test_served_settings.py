"""Background work reaches a store as the session that it serves does, and asks no other host."""

import functools
import http.server
import ssl
import subprocess
import threading
from contextlib import closing

import duckdb
import pytest

from tools.servers.clients import EXTENSION, rows, value
from tools.servers.minio import KEY_ID, REGION, SECRET
from tools.servers.object_store import ObjectStore
from tools.servers.processes import LOOPBACK, wait_until


def settings(store, scope=""):
    values = {
        "s3_endpoint": store.endpoint,
        "s3_access_key_id": KEY_ID,
        "s3_secret_access_key": SECRET,
        "s3_region": REGION,
        "s3_url_style": "path",
        "s3_use_ssl": "false",
    }
    return ";".join(f"SET {scope} {name} = '{text}'" for name, text in values.items())


@pytest.fixture
def other_host(minio, cleanup):
    return cleanup.servers.enter_context(closing(ObjectStore(minio)))


@pytest.fixture
def open_database(connect, other_host, tmp_path):
    """Its global endpoint is `other_host`, which stands for the default."""

    def open_(*setup):
        defaults = ["LOAD httpfs", settings(other_host, "GLOBAL"), "SET GLOBAL http_retries = 0"]
        return connect(tmp_path / "db.duckdb", *defaults, f"LOAD '{EXTENSION}'", *setup, stoker=False)

    return open_


@pytest.fixture
def attach(s3, tmp_path):
    return f"ATTACH 'ducklake:{tmp_path}/catalog' AS lake (DATA_PATH '{s3.url}/lake/')"


WORK = {
    "view": (
        "CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT count(DISTINCT i % 500) AS n FROM lake.t",
        "SYSTEM WAIT VIEW lake.v",
        "SELECT n = 200 FROM lake.v",
    ),
    "job": (
        """CREATE COMPUTE GROUP g;
           WARM UP COMPUTE GROUP g ON TABLES (INCLUDE 'main.t') PROPERTIES ('sync_mode' = 'event_driven')""",
        "WAIT WARM UP JOB WHERE id = 1",
        "SELECT cached_bytes = total_bytes FROM system.cached_tables WHERE compute_group = 'g'",
    ),
    "index": (
        "CREATE LOOKUP INDEX ON lake.t (i) WITH ('lookup.cache' = 'FULL')",
        "SYSTEM WAIT LOOKUP INDEX ON lake.t",
        "SELECT cached_files = 2 AND error IS NULL FROM system.lookup_indexes",
    ),
}


@pytest.mark.parametrize("kind", WORK)
def test_work_uses_its_creators_settings_also_after_a_restart(open_database, s3, other_host, attach, tmp_path, kind):
    """As in dbt, one session attaches, and each of the others makes the settings for itself."""
    create, wait, is_done = WORK[kind]
    host = open_database(attach)
    with host.cursor() as session:
        session.execute(f"{settings(s3)}; CREATE TABLE lake.t AS FROM range(100) r(i); {create}")
    with host.cursor() as session:
        session.execute(f"{settings(s3)}; INSERT INTO lake.t FROM range(100, 200)")
        host.execute(wait)
        assert value(session, is_done)
        session.execute("DETACH lake")
    host.close()

    with open_database(attach, settings(s3), "DELETE FROM lake.t") as host:
        host.execute("INSERT INTO lake.t FROM range(200, 300); INSERT INTO lake.t FROM range(300, 400)")
        host.cursor().execute(wait)
        assert value(host, is_done)
    assert other_host.requests() == []
    stored = (tmp_path / "db.duckdb").read_bytes()
    assert SECRET.encode() not in stored
    assert s3.endpoint.encode() not in stored


def csv_view(name, store):
    return f"CREATE MATERIALIZED VIEW {name} REFRESH EVERY 1 DAY AS FROM '{store.url}/n.csv'"


def test_each_view_keeps_its_own_host(open_database, s3, other_host):
    s3.put("n.csv", b"n\n1\n")
    other_host.put("n.csv", b"n\n2\n")
    host = open_database(csv_view("of_global", other_host), settings(s3), csv_view("of_session", s3))
    host.execute(settings(other_host))
    s3.reset()
    other_host.reset()
    host.execute("REFRESH MATERIALIZED VIEW of_session; REFRESH MATERIALIZED VIEW of_global")
    assert {request.path for request in s3.requests()} == {f"/{s3.bucket}/n.csv"}
    assert {request.path for request in other_host.requests()} == {f"/{other_host.bucket}/n.csv"}


def test_a_session_that_only_uses_the_database_does_not_redirect_its_views(open_database, s3, other_host):
    other_host.put("n.csv", b"n\n2\n")
    open_database(csv_view("v", other_host)).close()
    host = open_database(settings(s3), "CREATE TABLE t AS FROM v", "REFRESH MATERIALIZED VIEW v")
    assert (value(host, "FROM v"), s3.requests()) == (2, [])


def test_a_new_key_in_the_session_reaches_its_work(open_database, s3):
    s3.put("n.csv", b"n\n1\n")
    host = open_database(settings(s3), csv_view("v", s3), "SET s3_secret_access_key = 'expired'")
    with pytest.raises(duckdb.Error, match="403"):
        host.cursor().execute("REFRESH MATERIALIZED VIEW v")
    host.execute(settings(s3))
    assert rows(host.cursor(), "REFRESH MATERIALIZED VIEW v")[0][0] == "success"


@pytest.mark.parametrize("remedy", ["session", "global", "secret", "replace"])
def test_after_a_restart_no_host_is_asked_until_one_is_given(open_database, minio, s3, other_host, remedy):
    s3.put("n.csv", b"n\n1\n")
    open_database(settings(s3), csv_view("v", s3)).close()
    s3.put("n.csv", b"n\n22\n")
    host = open_database("SYSTEM REFRESH VIEW v")
    error = wait_until(lambda: value(host, "SELECT exception FROM system.view_refreshes"), "the refresh to fail")
    assert "no session has SET the s3_endpoint" in error
    moved = settings(s3).replace(s3.endpoint, f"{LOOPBACK}:{minio.port}")
    remedies = {
        "session": settings(s3),
        "global": settings(s3, "GLOBAL"),
        "secret": s3.secret_sql(),
        "replace": f"{moved}; {csv_view('v', s3).replace('CREATE', 'CREATE OR REPLACE')}",
    }
    host.cursor().execute(remedies[remedy])
    host.execute("REFRESH MATERIALIZED VIEW v")
    assert value(host, "FROM v") == 22
    assert other_host.requests() == []


@pytest.fixture
def https_url(tmp_path):
    """Serves `tmp_path`, under a certificate that only `tmp_path / "ca.pem"` vouches for."""
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=test -addext"
    subprocess.run([*request.split(), f"subjectAltName=IP:{LOOPBACK}"], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"https://{LOOPBACK}:{server.server_port}"
        server.shutdown()


def test_a_view_trusts_the_certificate_that_its_session_does(connect, https_url, tmp_path):
    (tmp_path / "n.csv").write_text("n\n1\n")
    host = connect(
        ":memory:", "LOAD httpfs; SET GLOBAL http_retries = 0; SET GLOBAL enable_server_cert_verification = true"
    )
    with pytest.raises(duckdb.IOException, match="SSL"):
        host.execute(f"FROM '{https_url}/n.csv'")
    create = f"CREATE MATERIALIZED VIEW v REFRESH EVERY 1 DAY AS FROM '{https_url}/n.csv'"
    host.cursor().execute(f"SET ca_cert_file = '{tmp_path}/ca.pem'; {create}")
    (tmp_path / "n.csv").write_text("n\n22\n")
    host.execute("REFRESH MATERIALIZED VIEW v")
    assert value(host, "FROM v") == 22


def test_a_renamed_lake_keeps_the_settings_that_it_was_attached_with(open_database, s3, other_host, attach):
    create, wait, is_done = WORK["view"]
    with open_database(attach, settings(s3, "GLOBAL"), "CREATE TABLE lake.t AS FROM range(100) r(i)", create) as host:
        host.execute("SYSTEM STOP VIEWS; INSERT INTO lake.t FROM range(100, 200)")
    host = open_database()
    with host.cursor() as session:
        session.execute(f"{settings(s3)}; {attach.replace('AS lake', 'AS first')}")
    host.execute(f"ALTER DATABASE first SET ALIAS TO lake; SYSTEM START VIEWS; {wait}")
    assert value(host.execute(settings(s3)), is_done)
    assert other_host.requests() == []
