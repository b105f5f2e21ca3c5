"""`stoker serve`, and reaching it through quack."""

import re
import signal

import duckdb
import pytest

from tools.servers.clients import SHELL, rows, run_shell, value
from tools.servers.postgres import PASSWORD
from tools.servers.processes import LOOPBACK, end, free_port, spawn, wait_until


class Server:
    def __init__(self, directory, script, *arguments):
        (directory / "start.sql").write_text(script)
        self._log = directory / "serve.log"
        with self._log.open("w") as log:
            self.process = spawn([SHELL, "serve", *arguments, "-f", "start.sql"], stdout=log, stderr=log, cwd=directory)

    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.log()) or self.process.poll() is not None, pattern)
        assert re.search(pattern, self.log()), self.log()

    def stop(self):
        end(self.process, signal.SIGTERM)
        assert self.process.returncode == 0, self.log()


@pytest.fixture
def serve(cleanup, tmp_path):
    def start(script, *arguments, until="is serving"):
        server = Server(tmp_path, script, *arguments)
        cleanup.clients.callback(end, server.process)
        server.wait_for(until)
        return server

    return start


def shared_store(postgres):
    return f"ATTACH 'postgres:{postgres.create_database()}' AS store; SET stoker_store = 'store'"


def test_it_works_until_sigterm_and_its_script_can_run_again(serve, make_lake, tmp_path):
    (tmp_path / "reading.csv").write_text("n\n1\n")
    script = f"""
        {make_lake(remote=False).attach_sql()};
        CREATE OR REPLACE COMPUTE GROUP readers;
        CREATE OR REPLACE EXECUTION POOL reports WITH MAX_CONCURRENCY = 1;
        WARM UP IF NOT EXISTS COMPUTE GROUP readers PROPERTIES ("sync_mode" = "event_driven");
        CREATE OR REPLACE MATERIALIZED VIEW readings REFRESH EVERY 1 SECOND WITH EXECUTION POOL reports
            SETTINGS refresh_retries = 0 AS SELECT n::INT AS n FROM read_csv('reading.csv', all_varchar = true);"""
    for reading in (2, 3):
        server = serve(script, "shop.duckdb")
        (tmp_path / "draft.csv").write_text("n\nbroken\n")
        (tmp_path / "draft.csv").replace(tmp_path / "reading.csv")
        server.wait_for(r"\n\d{4}-\S+Z ERROR refresh of shop.main.readings failed: .*broken.*\n")
        (tmp_path / "reading.csv").write_text(f"n\n{reading}\n")
        server.wait_for("INFO  refresh of shop.main.readings recovered")
        server.stop()
        assert server.log().endswith("stopping on SIGTERM\n")
        assert not (tmp_path / "shop.duckdb.wal").exists()
        query = "SELECT n, (SELECT count(*) FROM system.warm_up_jobs) AS jobs FROM readings"
        assert run_shell(tmp_path / "shop.duckdb", "--csv", "-c", query).stdout == f"n,jobs\n{reading},1\n"


@pytest.mark.parametrize(("script", "message"), [("FROM missing", "Catalog Error"), ("BEGIN", "transaction open")])
def test_a_bad_script_ends_it(script, message):
    result = run_shell("serve", "-c", script, check=False)
    assert result.returncode == 1
    assert message in result.stderr


def test_sigterm_during_the_script_ends_it_cleanly(serve):
    serve("SELECT 'begun'; SELECT max(hash(range)) FROM range(1e17::BIGINT);", until="begun").stop()


def test_it_is_a_worker_on_a_shared_store_and_logs_an_outage(serve, connect, postgres, make_lake):
    setup = f"{shared_store(postgres)}; {make_lake('postgres', remote=False).attach_sql()};"
    server = serve(f"{setup} WARM UP COMPUTE GROUP default PROPERTIES ('sync_mode' = 'event_driven')")
    client = connect(":memory:", setup, "CREATE MATERIALIZED VIEW lake.v EMPTY AS SELECT 42 AS answer")
    client.execute("REFRESH MATERIALIZED VIEW lake.v")
    assert value(client, "FROM lake.v") == 42

    postgres.stop()
    server.wait_for("ERROR the store failed: ")
    server.wait_for("ERROR reading the lake lake failed: ")
    postgres.start()
    server.wait_for("INFO  reading the lake lake recovered")
    server.wait_for("INFO  the store recovered")
    server.stop()
    assert PASSWORD not in server.log()


def test_it_logs_a_failing_warm_up(serve, connect, make_lake, s3):
    lake = make_lake("sqlite")
    writer = connect(":memory:", lake.attach_sql(direct=True), "CREATE TABLE lake.t (n INT)", stoker=False)
    server = serve(f"""SET GLOBAL http_retries = 0; {lake.attach_sql(options="READ_ONLY")};
        WARM UP COMPUTE GROUP default ON TABLES (INCLUDE '*.t') PROPERTIES ("sync_mode" = "event_driven");""")
    with s3.fail(503):
        writer.execute("INSERT INTO lake.t VALUES (1)")
        server.wait_for("ERROR warm_up of job 1 into default failed: .*503")
    server.wait_for("INFO  warm_up of job 1 into default recovered")


def test_a_remote_client_sends_our_statements_through_quack(serve, connect, start_node, monkeypatch, tmp_path):
    monkeypatch.setenv("QUACK_TOKEN", "t0ken-for-tests")
    address = f"quack:{LOOPBACK}:{free_port()}"
    server = serve(f"SELECT listen_uri FROM quack_serve('{address}', token => getenv('QUACK_TOKEN'));", "shop.duckdb")
    client = connect(":memory:", "LOAD httpfs", "LOAD quack", stoker=False)

    def send(sql):
        return rows(client, f"FROM quack_query('{address}', $${sql}$$, token => 't0ken-for-tests')")

    send("CREATE EXECUTION POOL remote WITH MAX_CONCURRENCY = 3")
    send("CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL remote AS SELECT 42")
    assert send("FROM v") == [(42,)]
    assert ("remote", 3) in [row[:2] for row in send("SHOW EXECUTION POOLS")]
    with pytest.raises(duckdb.Error, match='Did you mean "remote"'):
        send("DROP EXECUTION POOL remot")

    client.execute(f"ATTACH '{address}' AS server (TOKEN 't0ken-for-tests')")
    client.execute("FROM quack_query_by_name('server', 'CREATE COMPUTE GROUP g')")
    client.execute("FROM quack_query_by_name('server', 'USE @g')")
    assert (
        value(client, "FROM quack_query_by_name('server', $$SELECT current_setting('stoker_compute_group')$$)") == "g"
    )

    endless = "SELECT max(hash(range)) FROM range(1e17::BIGINT)"
    busy = start_node(":memory:", "LOAD httpfs", "LOAD quack", "SET http_retries = 0", stoker=False)
    busy.send(f"FROM quack_query('{address}', '{endless}', token => 't0ken-for-tests')")
    wait_until(lambda: any(endless in row for row in send("FROM quack_active_connections()")))
    server.stop()
    assert "t0ken" not in server.log()
    assert not (tmp_path / "shop.duckdb.wal").exists()
