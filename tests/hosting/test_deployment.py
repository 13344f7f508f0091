"""The deployment of deploy/, as plain processes, and what an operator can see of it."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psutil
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from edgewise_gateway.routing import GATEWAY, SERVICES
from edgewise_platform.web.callers import Caller
from tests.canvases import SCAN, canvas, clone, end, loan, pause
from tests.hosting.compose import DEPLOY, Compose, make_secrets, read_services
from tests.installation import Api, eventually
from tests.outside import ALLOWED_HOST, Outside
from tests.runs.support import calls, run_of

pytestmark = pytest.mark.slow

SECRETS = (
    "POSTGRES_PASSWORD",
    "REDIS_PASSWORD",
    "EDGEWISE_INTERNAL_SECRET",
    "EDGEWISE_ENCRYPTION_KEY",
    "EDGEWISE_METRICS_TOKEN",
    "EDGEWISE_API_KEY",
)


@pytest.fixture(scope="module")
def collector():
    with Outside() as server:
        yield server


@pytest.fixture(scope="module")
def compose(tmp_path_factory, collector):
    settings = {
        "EDGEWISE_EGRESS_ALLOW": ALLOWED_HOST,
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_BSP_SCHEDULE_DELAY": "200",
        "no_proxy": "*",
    }
    with Compose(tmp_path_factory.mktemp("compose"), **settings) as running:
        yield running


@pytest.fixture
def api(compose):
    with Api(compose[GATEWAY].url, compose.variables["EDGEWISE_API_KEY"]) as client:
        yield client


def spans_of(collector, trace_id):
    """Each as (service, span)."""
    return [
        (
            next(each.value.string_value for each in sent.resource.attributes if each.key == "service.name"),
            span,
        )
        for call in list(collector.calls["/v1/traces"])
        for sent in ExportTraceServiceRequest.FromString(call.content).resource_spans
        for scope in sent.scope_spans
        for span in scope.spans
        if span.trace_id.hex() == trace_id
    ]


def traced(api, collector, path, body, *expected):
    """Makes a request, and checks that the expected spans come and that all of its spans form one tree."""
    trace_id, caller = uuid4().hex, "00f067aa0ba902b7"
    reply = api.ok("POST", path, body, headers={"traceparent": f"00-{trace_id}-{caller}-01"})

    def is_whole():
        spans = spans_of(collector, trace_id)
        ids = {span.span_id for _, span in spans}
        roots = [span.parent_span_id.hex() for _, span in spans if span.parent_span_id not in ids]
        return roots == [caller] and {f"{service}: {span.name}" for service, span in spans} >= set(expected)

    eventually(is_whole)
    return reply


def scrape(compose, container):
    with Api(container.url, compose.variables["EDGEWISE_METRICS_TOKEN"]) as prometheus:
        text = prometheus.ok("GET", "/metrics")
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def figure(compose, service, name, /, **labels):
    samples = (sample for container in compose.containers[service] for sample in scrape(compose, container))
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


@pytest.mark.parametrize("missing", SECRETS)
def test_no_password_has_a_default(missing):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        read_services({name: "given" for name in SECRETS if name != missing})
    assert missing in refusal.value.stderr.decode()


def test_secrets_are_random_private_and_never_replaced(tmp_path):
    copy = make_secrets(tmp_path)
    written = (copy / ".env").read_text()
    assert len({line.partition("=")[2] for line in written.splitlines()}) == len(SECRETS)
    assert subprocess.run([copy / "make-secrets"], capture_output=True, check=False).returncode == 1
    assert ((copy / ".env").read_text(), (copy / ".env").stat().st_mode & 0o777) == (written, 0o600)


def test_only_the_gateway_is_published_and_the_image_is_not_root():
    services = read_services(dict.fromkeys(SECRETS, "given"))
    assert {name: each["ports"] for name, each in services.items() if "ports" in each} == {
        GATEWAY: ["127.0.0.1:8470:8470"]
    }
    assert "\nUSER 10001:10001\n" in (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose, but no engine")
def test_compose_reads_the_file_as_these_tests_do(tmp_path):
    copy = make_secrets(tmp_path)
    ours = read_services(dict(line.split("=") for line in (copy / ".env").read_text().splitlines()))
    command = [shutil.which("docker-compose"), "--profile=upkeep", "config", "--format=json"]
    theirs = json.loads(subprocess.check_output(command, cwd=copy, env={}))["services"]
    for field in ("command", "environment"):
        assert {name: each[field] for name, each in theirs.items()} == {
            name: each[field] for name, each in ours.items()
        }


def test_every_service_works_on_the_schemas_that_migrate_made(compose, api):
    assert compose["migrate"].log.read_text().count("migrated to") == len(SERVICES) + 1
    workflow = "/workflows/" + api.ok("POST", "/tools/create_workflow", {"name": "Built"})["workflow_id"]
    api.ok("PUT", workflow, loan())
    assert api.run(workflow, {"income": 9, "debt": 1})["output"] == {"result": "approve"}
    assert api.ok("POST", f"{workflow}/query", {"query": "debt ratio"})["results"]
    assert api.ok("POST", "/reason", {"nodes": [clone(), SCAN]})["suggested_edges"]
    assert figure(compose, "executor", "edgewise_executors") == 2 * 2  # each of the two sees both


def test_doctor_finds_the_deployment_well(compose):
    done = compose.run("upkeep", "doctor", "--json")
    well = {found["check"] for found in json.loads(done.stdout) if found["status"] == "ok"}
    assert well >= {"settings", "database", "schemas", "encryption_key", "redis", "services"}, done.stdout


def test_serve_names_the_setting_that_it_lacks(compose):
    done = compose.run(GATEWAY, "serve", GATEWAY, "--port=0", EDGEWISE_DATABASE_URL="")
    assert (done.returncode, done.stderr.startswith("Error: Set EDGEWISE_DATABASE_URL.")) == (1, True)


def test_a_service_believes_a_caller_only_with_the_internal_secret(compose, api):
    caller = Caller(tenant_id=api.ok("GET", "/me")["customer_id"], user="direct", role="admin")
    with Api(compose["authoring"].url, api.key) as authoring:
        for headers in ({}, caller.headers("a guess")):
            authoring.refused(401, "unauthenticated", "GET", "/workflows", headers=headers)
        authoring.ok(
            "GET", "/workflows", headers=caller.headers(compose.variables["EDGEWISE_INTERNAL_SECRET"])
        )


def test_one_trace_follows_a_save_through_the_services_and_the_stream(api, collector):
    traced(
        api,
        collector,
        "/workflows",
        {"nodes": [clone(), SCAN], "auto_reason": True},
        "edgewise-gateway: POST /workflows",
        "edgewise-authoring: POST /workflows",
        "edgewise-reasoner: POST /reason",
        "edgewise-graphrag: index workflow",
    )


def test_one_trace_follows_a_run_through_the_queue_to_its_calls(api, collector, outside):
    traced(
        api,
        collector,
        f"{api.create(canvas(calls(outside, 'a')))}/runs",
        {"inputs": {}},
        "edgewise-gateway: POST /workflows/{workflow_id}/runs",
        "edgewise-executor: leg",
        "edgewise-executor: http_request",
    )


def test_a_request_has_one_id_in_its_reply_and_in_every_log(compose, api):
    made_up = api.get("/workflows/private-name").headers["x-request-id"]
    assert api.get("/runs/1", headers={"X-Request-Id": "mine-1"}).headers["x-request-id"] == "mine-1"
    assert api.get("/health", headers={"X-Request-Id": 'a "b"'}).headers["x-request-id"] != 'a "b"'
    for container in (compose[GATEWAY], compose["authoring"]):
        [record] = eventually(
            lambda c=container: [r for r in c.log_records() if r.get("request_id") == made_up]
        )
        assert (record["route"], record["status"]) == ("/workflows/{workflow_id}", 404)
        assert (record["code"], len(record["trace_id"])) == ("workflow_not_found", 32)
        assert "private-name" not in container.log.read_text()


def test_metrics_need_their_own_token_which_opens_nothing_else(compose, api):
    api.refused(401, "unauthenticated", "GET", "/metrics")
    with Api(api.url) as stranger, Api(api.url, compose.variables["EDGEWISE_METRICS_TOKEN"]) as prometheus:
        stranger.refused(401, "unauthenticated", "GET", "/metrics")
        prometheus.refused(401, "invalid_key", "GET", "/workflows")


def test_metrics_count_requests_and_runs_and_name_nothing_of_a_tenant(compose, api):
    def counts():
        route = "/workflows/{workflow_id}/runs"
        return (
            figure(compose, GATEWAY, "edgewise_http_requests_total", method="POST", route=route),
            figure(compose, "executor", "edgewise_runs_ended_total", status="succeeded"),
        )

    api.ok("PUT", "/workflows/private-name", loan())
    api.get("/private-name")
    requests, runs = counts()
    run = api.run("/workflows/private-name", {"income": 9, "debt": 1})
    assert counts() == (requests + 1, runs + 1)
    everything = str([scrape(compose, compose[name]) for name in (GATEWAY, *SERVICES)])
    for private in ("private-name", run["id"], api.ok("GET", "/me")["customer_id"]):
        assert private not in everything


def test_stream_lag_grows_while_its_consumer_is_away(compose, api):
    def lag(unit):
        return figure(compose, "authoring", f"edgewise_stream_lag_{unit}", group="graphrag")

    api.await_index()
    eventually(lambda: figure(compose, "authoring", "edgewise_outbox_events") == lag("events") == 0)
    compose["graphrag"].ask_to_stop()
    assert compose["graphrag"].process.wait(120) == 0
    for _ in range(3):
        api.create(loan())
    eventually(lambda: lag("events") == 3)
    assert lag("seconds") > 0


def test_a_stop_answers_the_requests_in_flight_and_ends_event_streams(compose, api, outside):
    """The last test, as it stops the gateway."""
    gate, gateway = outside.hold("/a"), compose[GATEWAY]
    following = api.events(run_of(api, [pause("ask"), end()]))
    next(following)
    with ThreadPoolExecutor() as pool:
        in_flight = pool.submit(run_of, api, calls(outside, "a"))
        try:
            eventually(lambda: outside.count("/a") == [1])
            gateway.ask_to_stop()
            assert "run_finished" not in [event["type"] for event in following]
            links = psutil.Process(gateway.process.pid).net_connections
            eventually(lambda: all(link.status != psutil.CONN_LISTEN for link in links()))
        finally:
            gate.set()
        assert in_flight.result()["status"] == "succeeded"
    assert gateway.process.wait(120) == 0
