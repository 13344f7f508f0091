import signal
import socket
import stat

import psutil
import pytest

from tests.canvases import loan
from tests.installation import Installation, eventually


def test_a_home_in_use_and_a_taken_port_are_named(installation, tmp_path):
    second = installation.command("up", "--port=0")
    assert (second.returncode, f"in use by another `edgewise up` at {installation.url}" in second.stderr) == (
        1,
        True,
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        clash = installation.command("up", f"--port={port}", EDGEWISE_HOME=tmp_path)
    assert (clash.returncode, f"Port {port} is already in use" in clash.stderr) == (1, True)


def test_data_of_another_postgresql_major_is_refused(tmp_path):
    (tmp_path / "home/postgres").mkdir(parents=True)
    (tmp_path / "home/postgres/PG_VERSION").write_text("17\n")
    assert "holds data of PostgreSQL 17" in Installation(tmp_path).command("up", "--port=0").stderr


def test_a_generated_key_is_shown_once_and_kept_for_this_installation_alone(tmp_path):
    with Installation(tmp_path, api_key=None) as own:
        key_file = own.home / "admin-key"
        key = key_file.read_text().strip()
        assert (key in own.greeting, stat.S_IMODE(key_file.stat().st_mode)) == (True, 0o600)
        assert own.command("list").returncode == 0
        with socket.create_server(("127.0.0.1", 0)) as other:
            elsewhere = own.command("list", EDGEWISE_URL=f"http://127.0.0.1:{other.getsockname()[1]}")
        assert "There is no key for" in elsewhere.stderr

        own.process.send_signal(signal.SIGINT)
        assert (own.process.wait(120), own.processes()) == (0, [])
        own.start()
        assert (key in own.greeting, str(key_file) in own.greeting) == (False, True)
        assert own.client(key).ok("GET", "/me")["installation_admin"] is True


@pytest.mark.parametrize("servers_die_too", [False, True])
def test_up_recovers_from_kill_9(tmp_path, servers_die_too):
    with Installation(tmp_path) as own:
        run = own.admin.run(own.admin.create(loan()), {"income": 1, "debt": 1})
        top = psutil.Process(own.process.pid)
        for process in [top, *(top.children(recursive=True) if servers_die_too else [])]:
            process.kill()
        own.process.wait()
        own.start()
        assert own.admin.ok("GET", f"/runs/{run['id']}") == run
        assert (own.stop(), own.processes()) == (0, [])


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_is_clean_while_the_model_is_still_loading(tmp_path, signal_number):
    with Installation(tmp_path) as own:
        own.process.send_signal(signal_number)
        assert (own.process.wait(120), own.processes()) == (0, [])


def test_nothing_is_lost_while_valkey_or_postgresql_is_away(tmp_path):
    with Installation(tmp_path, sweep_seconds=0.2) as own:
        api, valkey = own.admin, own.child("valkey-server")
        valkey.suspend()
        try:
            workflow = api.create(loan())
            api.await_index()  # by the sweep alone
            eventually(lambda: own.sql("SELECT workflows FROM reasoner.models") == [(1,)])  # learnt unasked
            assert own.sql("SELECT count(*) FROM authoring.outbox") == [(1,)]
        finally:
            valkey.kill()
        eventually(lambda: own.sql("SELECT count(*) FROM authoring.outbox") == [(0,)])

        own.child("postgres").send_signal(signal.SIGQUIT)
        statuses = []
        eventually(lambda: statuses.append(api.get(workflow).status_code) or statuses[-1] != 200)
        eventually(lambda: statuses.append(api.get(workflow).status_code) or statuses[-1] == 200)
        assert set(statuses) == {200, 503}


def test_without_the_model_search_says_so_and_matches_by_words_until_it_comes(tmp_path):
    own, with_model = Installation(tmp_path), Installation(tmp_path).env
    question = {"query": "debts ratios", "search_type": "entities"}
    own.env |= {"EDGEWISE_EMBEDDING_MODEL": "nobody/nothing", "HF_HUB_OFFLINE": "1"}
    with own:
        assert "search matches by words" in own.greeting
        workflow = own.admin.create(loan())
        answer = own.admin.ok("POST", f"{workflow}/query", question)
        assert (answer["results"][0]["id"], answer["plan"]["matched_by"]) == ("ratio", "words")
        assert [warning["code"] for warning in answer["warnings"]] == ["embedding_model_unavailable"]
        status = own.admin.ok("GET", "/index/status")
        assert (status["pending"], status["embedding_model"]["state"]) == (0, "unavailable")
        own.stop()

        own.env = with_model
        own.start()
        own.admin.await_index()
        assert own.sql("SELECT count(*) FROM graphrag.texts WHERE embedding IS NULL") == [(0,)]


def test_limits_are_settings(tmp_path):
    with Installation(tmp_path, max_nodes=2, max_requests_per_second=0.001) as own:
        assert own.admin.refused(422, "limit_exceeded", "POST", "/workflows", loan())["limit"] == "max_nodes"
        response = own.admin.get("/workflows")
        assert (response.status_code, response.json()["limit"]) == (429, "max_requests_per_second")
        assert response.headers["retry-after"] == "1"
