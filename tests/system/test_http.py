"""The endpoints behind stoker_http_address: metrics, alert rules, Doris's API, readiness and the status page."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

import duckdb
import pytest

from tools.servers.browser import Browser
from tools.servers.clients import REPOSITORY
from tools.servers.minio import SECRET
from tools.servers.postgres import PASSWORD
from tools.servers.processes import LOOPBACK, free_port, wait_until

ALERTS = REPOSITORY / "examples/alerts.yml"
ODD_NAME = '<script>alert("a\\b")</script>\n<img src=x>'
ODD_SQL = '"' + ODD_NAME.replace('"', '""') + '"'
ODD_LABEL = json.dumps(ODD_NAME)
JOB = "WARM UP COMPUTE GROUP readers ON TABLES (INCLUDE 'main.sales') PROPERTIES ('sync_mode' = 'event_driven')"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program) and "CI" not in os.environ, reason=f"needs {program}")


def request(port, path, method="GET", host=None):
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        connection.request(method, path, headers={"Host": host} if host else {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def get(port, path):
    status, body = request(port, path)
    assert status == 200, body
    return body


def samples(port):
    lines = [line.rpartition(" ") for line in get(port, "/metrics").splitlines() if not line.startswith("#")]
    return {series: float(number) for series, _, number in lines}


def promtool(*arguments, stdin=""):
    result = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True, check=False)
    return result.returncode, result.stdout + result.stderr


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def busy(port, make_lake, start_node):
    """A process with one of everything, a failing view and a held pool among them."""
    node = start_node(
        ":memory:",
        make_lake().attach_sql(),
        f"""
        SET stoker_http_address = '{port}';
        CREATE TABLE lake.sales AS SELECT range AS id, range % 7 AS amount FROM range(1000);
        CREATE COMPUTE GROUP readers; CREATE COMPUTE GROUP {ODD_SQL};
        {JOB}; WAIT WARM UP JOB;
        DELETE FROM lake.sales WHERE id = 0; WAIT WARM UP JOB;
        CREATE LOOKUP INDEX ON lake.sales (id); SYSTEM WAIT LOOKUP INDEX ON lake.sales;

        CREATE EXECUTION POOL {ODD_SQL} WITH MAX_CONCURRENCY = 1;
        CREATE MATERIALIZED VIEW totals REFRESH TARGET_LAG 1 HOUR AS SELECT sum(amount) AS total FROM lake.sales;
        CREATE MATERIALIZED VIEW {ODD_SQL} REFRESH WITH EXECUTION POOL {ODD_SQL} AS FROM totals;
        ALTER EXECUTION POOL {ODD_SQL} SET MAX_CONCURRENCY = 0;
        SYSTEM REFRESH VIEW {ODD_SQL};

        CREATE TASK upkeep EVERY 1000 YEAR AS SELECT 1; EXECUTE TASK upkeep;

        CREATE TABLE texts (text VARCHAR);
        CREATE MATERIALIZED VIEW numbers REFRESH SETTINGS refresh_retries = 0 AS SELECT text::INT AS n FROM texts;
        INSERT INTO texts VALUES ('<script>1</script>');
        USE @readers; FROM lake.sales;
        """,
    )
    with pytest.raises(duckdb.Error, match="Could not convert"):
        node.rows("REFRESH MATERIALIZED VIEW numbers")
    return node


def test_metrics_and_the_api_agree_with_the_store_and_the_system_tables(busy, port, s3):
    sizes = s3.objects()
    delete_bytes = sum(size for key, size in sizes.items() if "-delete" in key)
    data_bytes = sum(sizes.values()) - delete_bytes

    metrics = samples(port)
    job = 'job_id="1",job_type="TABLES",src_cluster_name="",dst_cluster_name="readers"'
    prefix = "stoker_file_cache_warm_up_sync_job"
    assert metrics[f'{prefix}_info{{{job},sync_mode="EVENT_DRIVEN",sync_event="LOAD",job_state="RUNNING"}}'] == 1
    assert metrics[f'{prefix}_size_bytes{{{job},side="dst",window="1h"}}'] == data_bytes + delete_bytes
    assert metrics[f"{prefix}_trigger_gap_ms{{{job}}}"] == 0
    assert metrics[f"stoker_pool_queued{{pool={ODD_LABEL}}}"] == 1
    assert metrics[f'stoker_view_staleness_seconds{{database="memory",schema="main",view={ODD_LABEL}}}'] > 0
    assert metrics['stoker_view_staleness_seconds{database="memory",schema="main",view="totals"}'] == 0
    assert metrics['stoker_pool_tasks_total{pool="default",outcome="failed"}'] == 1
    hit_bytes = busy.value("SELECT hit_bytes FROM system.compute_groups WHERE name = 'readers'")
    assert metrics['stoker_cache_hit_bytes_total{compute_group="readers"}'] == hit_bytes > 0

    def tally(count, size):
        return {"num": dict.fromkeys(["5m", "30m", "1h"], count), "size": dict.fromkeys(["5m", "30m", "1h"], size)}

    answer = json.loads(get(port, "/api/warmup_event_driven_stats"))
    [stats] = answer["data"]
    assert (answer["code"], stats["job_id"]) == (0, 1)
    assert stats["requested"] == stats["finish"] == {"seg": tally(1, data_bytes), "idx": tally(1, delete_bytes)}
    assert stats["fail"] == {"seg": tally(0, 0), "idx": tally(0, 0)}
    assert 1e12 < stats["progress_trigger_ts"] == stats["last_trigger_ts"] <= stats["last_finish_ts"] < 1e13

    busy.rows("CANCEL WARM UP JOB WHERE id = 1")
    assert json.loads(get(port, "/api/warmup_event_driven_stats")) == {"code": 0, "data": []}
    assert not any(series.startswith(prefix) for series in samples(port))


@pytest.mark.usefixtures("busy")
def test_the_manual_lists_every_metric_and_the_alerts_use_no_other(port):
    served = set(re.findall(r"^# TYPE (\w+)", get(port, "/metrics"), re.M))
    manual = (REPOSITORY / "docs/monitoring.md").read_text().partition("## Metrics")[2].partition("## Alerts")[0]
    assert set(re.findall(r"`(stoker_\w+)`", manual)) == served
    assert set(re.findall(r"\bstoker_\w+", ALERTS.read_text())) <= served


@needs("promtool")
@pytest.mark.usefixtures("busy")
def test_promtool_accepts_the_metrics_and_the_alerts_fire_on_them(port, tmp_path):
    # Doris's dashboards expect this one name, which breaks the convention of whole seconds.
    _, findings = promtool("check", "metrics", stdin=get(port, "/metrics"))
    assert findings.splitlines() == [
        "stoker_file_cache_warm_up_sync_job_trigger_gap_ms metric names should not contain abbreviated units"
    ]
    assert promtool("check", "rules", ALERTS)[0] == 0

    def check_firing(metrics, alerts):
        expectation = {
            "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "20m",
            "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in alerts],
        }
        series = [{"series": series, "values": f"{number:f}+0x20"} for series, number in metrics.items()]
        test = {"interval": "1m", "input_series": series, "promql_expr_test": [expectation]}
        (tmp_path / "test.json").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [test]}))
        status, output = promtool("test", "rules", tmp_path / "test.json")
        assert status == 0, output

    metrics = samples(port)
    check_firing(metrics, ["StokerViewFailing"])
    all_bad = {series: 1 if "_failing" in series else 1e6 for series in metrics}
    all_bad |= {series: 0 for series in metrics if "_incremental" in series or "_target_lag" in series}
    check_firing(
        all_bad | {"stoker_store_up": 0, 'up{job="stoker"}': 0}, re.findall(r"alert: (\w+)", ALERTS.read_text())
    )


@needs("chromium")
def test_the_status_page_shows_names_as_text_and_updates_itself(busy, port, tmp_path):
    with closing(Browser(tmp_path / "profile")) as browser:
        browser.open(f"http://{LOOPBACK}:{port}/")
        assert wait_until(lambda: browser.texts("#health .pill")) == ["1 view failing"]
        for section in ("pools", "views", "caches"):
            assert ODD_NAME in browser.texts(f"#{section} .name")
        assert "<script>1</script>" in browser.texts("#views .error")[0]
        assert browser.texts("body script, body img") == []
        assert len(browser.texts(".graph path")) == len(browser.texts(".timeline .failed")) == 1
        assert browser.texts("#tasks b") == ["upkeep"]
        assert any("full" in text for text in browser.texts("#views .dim"))
        assert browser.texts("#pools .pill") == ["held"]
        assert browser.texts("#jobs .pill") == browser.texts("#lookups .pill") == ["up to date"]
        assert any("100% hits" in text for text in browser.texts("#caches .meters"))

        busy.rows("DELETE FROM texts; REFRESH MATERIALIZED VIEW numbers")
        wait_until(lambda: browser.texts("#health .pill") == ["All is well"], "the page to follow")
        assert browser.errors == []

        busy.close()
        wait_until(lambda: "No answer" in browser.texts("#health")[0], "the page to notice")


def test_it_is_ready_once_backfill_has_ended(port, make_lake, s3, start_node):
    setup = [f"SET stoker_http_address = '{port}'", "CREATE TABLE lake.sales AS FROM range(9)"]
    node = start_node(":memory:", make_lake().attach_sql(), *setup, "CREATE COMPUTE GROUP readers")
    assert request(port, "/ready") == (200, "ready\n")
    with s3.stall(method="GET"):
        node.rows(JOB)
        assert request(port, "/ready") == (503, "not ready: the cache is still being warmed\n")
        assert samples(port)["stoker_ready"] == 0
    node.rows("WAIT WARM UP JOB")
    assert request(port, "/ready") == (200, "ready\n")

    # A later load must not take a warm process out of its load balancer.
    with s3.stall(method="GET"):
        s3.reset()
        node.rows("INSERT INTO lake.sales VALUES (9)")
        wait_until(lambda: s3.requests("GET"))
        assert request(port, "/ready") == (200, "ready\n")


def test_it_is_ready_once_its_full_lookup_indexes_are_loaded(port, make_lake, s3, start_node):
    setup = [f"SET stoker_http_address = '{port}'", "CREATE TABLE lake.sales AS SELECT range AS id FROM range(9)"]
    node = start_node(":memory:", make_lake().attach_sql(), *setup)
    create = "CREATE LOOKUP INDEX {} ON lake.sales (id) WITH ('lookup.cache' = {})"
    with s3.stall(method="GET"):
        node.rows(create.format("lazy", "'AUTO'"))
        assert request(port, "/ready") == (200, "ready\n")
        node.rows(create.format("", "'FULL'"))
        assert request(port, "/ready") == (503, "not ready: a lookup index is still being loaded\n")
    node.rows("SYSTEM WAIT LOOKUP INDEX ON lake.sales")
    assert request(port, "/ready") == (200, "ready\n")
    series = [name for name in samples(port) if name.startswith("stoker_lookup_failing")]
    assert [re.findall(r'index="(\w+)"', name) for name in series] == [[], ["lazy"]]


def test_an_outage_of_the_store_shows_without_its_password(port, postgres, make_lake, start_node):
    share = f"ATTACH '{postgres.create_database()}' AS shared (TYPE postgres); SET stoker_store = 'shared'"
    setup = [make_lake("postgres").attach_sql(), "CREATE TABLE lake.sales AS FROM range(9)", share]
    job = ["CREATE COMPUTE GROUP readers", "USE @readers", JOB, "WAIT WARM UP JOB"]
    start_node(":memory:", *setup, *job, f"SET stoker_http_address = '{port}'")
    assert samples(port)["stoker_store_up"] == 1
    postgres.stop()
    wait_until(lambda: samples(port)["stoker_store_up"] == 0, "the outage to show")
    wait_until(lambda: json.loads(get(port, "/api/status"))["jobs"]["shown"][0]["error"], "the job to fail")
    assert not re.search(f"{PASSWORD}|{SECRET}", get(port, "/api/status") + get(port, "/metrics"))
    assert request(port, "/ready") == (200, "ready\n")
    postgres.start()
    wait_until(lambda: samples(port)["stoker_store_up"] == 1, "the recovery to show")


def listening_addresses(port):
    """In the kernel's spelling."""
    with open("/proc/net/tcp") as table:
        sockets = [line.split() for line in table]
    return [local[:8] for _, local, _, state, *_ in sockets if local.endswith(f":{port:04X}") and state == "0A"]


def test_it_is_off_by_default_on_loopback_and_read_only(port, connect):
    connection = connect()
    assert connection.execute("SELECT current_setting('stoker_http_address')").fetchone() == ("off",)
    connection.execute(f"SET stoker_http_address = '{port}'")
    assert listening_addresses(port) == ["0100007F"]
    assert [request(port, "/metrics", method)[0] for method in ("HEAD", "POST", "PUT", "DELETE")] == [200, *[405] * 3]
    assert request(port, "/missing")[0] == 404
    connection.execute("RESET stoker_http_address")
    assert listening_addresses(port) == []


def test_on_loopback_it_answers_only_to_its_own_names(port, connect):
    connection = connect(":memory:", f"SET stoker_http_address = '{port}'")
    for host in (f"localhost:{port}", "LOCALHOST.", f"{LOOPBACK}:8080", f"[::1]:{port}"):
        assert request(port, "/ready", host=host)[0] == 200
    for host in (f"other.example:{port}", "localhost.example", f"{LOOPBACK}.example", "[other.example]", "127.1"):
        for path in ("/", "/api/status", "/metrics", "/ready"):
            assert request(port, path, host=host)[0] == 403
    # The resolver reads this as 127.0.0.1 without asking anyone, but to the check it is a name like any other.
    connection.execute(f"RESET stoker_http_address; SET stoker_http_address = '127.1:{port}'")
    assert request(port, "/ready", host=f"127.1:{port}")[0] == 200


def test_no_series_comes_twice_when_another_lake_takes_an_alias(port, connect, make_lake):
    connection = connect(":memory:", f"SET stoker_http_address = '{port}'")
    for _ in range(2):
        connection.execute(f"DETACH DATABASE IF EXISTS lake; {make_lake(remote=False).attach_sql(inlining=True)}")
        connection.execute("CREATE TABLE lake.t AS SELECT 1 AS id; CREATE LOOKUP INDEX ON lake.t (id)")
        connection.execute("CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS FROM lake.t")
    series = [line.rpartition(" ")[0] for line in get(port, "/metrics").splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series))
    for family in ('stoker_view_failing{database="lake"', 'stoker_lookup_failing{database="lake"'):
        assert sum(each.startswith(family) for each in series) == 2


def test_a_taken_port_is_an_error_until_its_database_closes(port, connect):
    serve = f"SET stoker_http_address = '{LOOPBACK}:{port}'"
    first, second = connect(":memory:", serve), connect()
    with pytest.raises(duckdb.Error, match=f"cannot listen on port {port}"):
        second.execute(serve)
    first.close()
    second.execute(serve)
    assert request(port, "/ready")[0] == 200


def test_a_slow_client_does_not_keep_the_database_from_closing(port, start_node):
    node = start_node(":memory:", f"SET stoker_http_address = '{port}'")
    with socket.create_connection((LOOPBACK, port)) as client, ThreadPoolExecutor() as background:
        client.sendall(b"GET /metrics?")
        assert request(port, "/ready")[0] == 200
        closed = background.submit(node.close)
        with suppress(ConnectionError):
            while not wait([closed], timeout=0.1).done:
                client.sendall(b"x")
        closed.result()


def test_bad_addresses_and_a_sealed_database_are_refused(port, connect):
    connection = connect()
    for address in ("0", "65536", LOOPBACK, f"http://{LOOPBACK}:{port}", f"::1:{port}", f"{port}/"):
        with pytest.raises(duckdb.Error, match="must be a port from 1 to 65535"):
            connection.execute(f"SET stoker_http_address = '{address}'")
    connection.execute("SET enable_external_access = false")
    with pytest.raises(duckdb.Error, match="enable_external_access"):
        connection.execute(f"SET stoker_http_address = '{port}'")
    assert listening_addresses(port) == []
