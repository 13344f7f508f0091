import signal
import socket
import stat
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from edgewise_cli.home import URL, Home
from tests.canvases import loan
from tests.installation import Installation

pytestmark = pytest.mark.slow


def test_a_home_in_use_and_a_taken_port_are_named(tmp_path):
    own = Installation(tmp_path)
    with Home(own.home).claimed():
        Home(own.home).write(URL, "http://127.0.0.1:8470")
        second = own.command("up", "--port=0")
    assert second.returncode == 1
    assert "in use by another `edgewise up` at http://127.0.0.1:8470" in second.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        clash = own.command("up", f"--port={port}")
    assert (clash.returncode, f"Port {port} is already in use" in clash.stderr) == (1, True)


def test_data_of_another_postgresql_major_is_refused(tmp_path):
    (tmp_path / "home/postgres").mkdir(parents=True)
    (tmp_path / "home/postgres/PG_VERSION").write_text("17\n")
    assert "holds data of PostgreSQL 17" in Installation(tmp_path).command("up", "--port=0").stderr


def test_a_generated_key_is_shown_once_and_kept_and_limits_are_settings(tmp_path):
    with Installation(tmp_path, api_key=None, max_nodes=2, max_requests_per_second=0.001) as own:
        assert "does not exist" not in (own.home / "logs" / "edgewise.log").read_text()
        key_file = own.home / "admin-key"
        key = key_file.read_text().strip()
        assert (key in own.greeting, stat.S_IMODE(key_file.stat().st_mode)) == (True, 0o600)
        api = own.client(key)
        assert api.refused(422, "limit_exceeded", "POST", "/workflows", loan())["limit"] == "max_nodes"
        too_fast = api.get("/workflows")
        assert (too_fast.status_code, too_fast.json()["limit"]) == (429, "max_requests_per_second")
        assert too_fast.headers["retry-after"] == "1"
        own.process.send_signal(signal.SIGINT)  # while the model is still loading
        assert (own.process.wait(120), own.processes()) == (0, [])

        del own.env["EDGEWISE_MAX_REQUESTS_PER_SECOND"]
        own.start()
        assert (key in own.greeting, str(key_file) in own.greeting) == (False, True)
        assert own.command("list").returncode == 0
        browser, link = own.client(), own.greeting.partition(f"{own.url}/console/#login=")[2].split()[0]
        browser.ok("POST", "/login", {"link_token": link})
        assert browser.ok("GET", "/me")["installation_admin"] is True
        with socket.create_server(("127.0.0.1", 0)) as other:
            elsewhere = own.command("list", EDGEWISE_URL=f"http://127.0.0.1:{other.getsockname()[1]}")
        assert "There is no key for" in elsewhere.stderr


def test_up_recovers_from_kill_9_whether_or_not_the_servers_die_too(tmp_path):
    with Installation(tmp_path) as own:
        for servers_die_too in (False, True):
            run = own.admin.run(own.admin.create(loan()), {"income": 1, "debt": 1})
            top = psutil.Process(own.process.pid)
            for process in [top, *(top.children(recursive=True) if servers_die_too else [])]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            own.process.wait()
            own.start()
            assert own.admin.ok("GET", f"/runs/{run['id']}") == run
        assert (own.stop(), own.processes()) == (0, [])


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


def test_a_start_imports_no_library_that_only_some_requests_need():
    program = (
        "import sys; from edgewise_cli.hosting import serving, up, wiring; "
        "wiring.all_apps(wiring.Settings()); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "edgewise_executor.app" in loaded
    slow = {"alembic", "docx", "huggingface_hub", "mcp", "onnxruntime", "openai", "openpyxl", "pypdf", "z3"}
    slow |= {"bandit", "detect_secrets", "lizard", "lxml", "edgewise_authoring.formats.dify"}
    slow |= {"opentelemetry.exporter", "opentelemetry.sdk.trace"}  # redis itself imports the SDK's metrics
    assert slow.intersection(loaded) == set()
