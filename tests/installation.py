"""A real `edgewise up` in a scratch home, and a thin client for it."""

import asyncio
import os
import secrets
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import asyncpg
import httpx
import psutil
from httpx_sse import connect_sse

from tests.outside import ALLOWED_HOST

EDGEWISE = str(Path(sys.executable).with_name("edgewise"))


def eventually(probe, seconds=120):
    """The deadline only keeps a broken test from hanging; it asserts nothing about speed."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Api(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)
        self.url, self.key = url, key

    def ok(self, method, path, body=None, **options):
        response = self._call(method, path, body, options)
        assert response.is_success, response.text
        is_json = response.content and "json" in response.headers["content-type"]
        return response.json() if is_json else response.text

    def refused(self, status, code, method, path, body=None, **options):
        response = self._call(method, path, body, options)
        assert (response.status_code, response.json().get("code")) == (status, code), response.text
        assert response.headers["content-type"] == "application/problem+json"
        return response.json()

    def create(self, canvas):
        """Returns the new workflow's path."""
        return "/workflows/" + self.ok("POST", "/workflows", canvas)["workflow_id"]

    def run(self, workflow, inputs=None, **options):
        return self.ok("POST", f"{workflow}/runs", {"inputs": inputs or {}, **options})

    def await_run(self, run, *statuses):
        """Returns the run once it has one of these statuses, or by default has ended."""

        def probe():
            now = self.ok("GET", f"/runs/{run['id']}")
            assert now["status"] in statuses or not (statuses and now["finished_at"]), now
            return now if now["status"] in statuses or now["finished_at"] else None

        return eventually(probe)

    def steps(self, run, **params):
        return self.ok("GET", f"/runs/{run['id']}/steps", params=params)["items"]

    def events(self, run, after=None):
        """Yields each event of a run as it comes, with its id if it has one."""
        headers = {"Last-Event-ID": after} if after else {}
        with connect_sse(self, "GET", f"/runs/{run['id']}/events", headers=headers) as source:
            previous = ""
            for event in (event for event in source.iter_sse() if event.data):
                yield event.json() | ({"id": event.id} if event.id != previous else {})
                previous = event.id

    def await_index(self):
        eventually(lambda: self.ok("GET", "/index/status")["pending"] == 0)

    def _call(self, method, path, body, options):
        return self.request(
            method, path, **{"content" if isinstance(body, bytes) else "json": body}, **options
        )


class Installation:
    def __init__(self, folder, *options, **settings):
        self.folder, self.home, self.options = folder, folder / "home", options
        self.key = f"ew_{secrets.token_hex(16)}"
        settings = {"home": self.home, "api_key": self.key, "egress_allow": ALLOWED_HOST, **settings}
        inherited = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith("EDGEWISE_") or k in ("EDGEWISE_CACHE", "EDGEWISE_SPARE_KEYS")
        }
        self.env = inherited | {
            f"EDGEWISE_{name.upper()}": str(v) for name, v in settings.items() if v is not None
        }
        self.process = None
        self._clients = []

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        output = self.folder / "up.log"
        with output.open("wb") as out:
            command = [EDGEWISE, "up", "--port=0", *self.options]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=out, stderr=out)
        eventually(lambda: self.process.poll() is not None or "Ctrl-C stops" in output.read_text(), 600)
        self.greeting = output.read_text()
        assert self.process.poll() is None, self.greeting
        self.url = (self.home / "url").read_text().strip()
        self.admin = self.client(self.key)

    def stop(self):
        while self._clients:
            self._clients.pop().close()
        self.process.terminate()
        return self.process.wait(120)

    def client(self, key=None):
        self._clients.append(Api(self.url, key))
        return self._clients[-1]

    def new_tenant(self):
        return self.client(self.admin.ok("POST", "/tenants", {"name": "test"})["api_key"])

    def new_user(self, admin, name, role):
        """A client with the key of a new user in that admin's tenant."""
        user = admin.ok("POST", "/users", {"name": name, "role": role, "password": secrets.token_hex(12)})
        return self.client(
            admin.ok("POST", "/keys", {"name": name, "role": role, "user_id": user["id"]})["api_key"]
        )

    def command(self, *arguments, stdin=None, **environment):
        """Runs `edgewise` with this installation's settings. A variable given as None is unset."""
        env = {name: str(value) for name, value in (self.env | environment).items() if value is not None}
        command = [EDGEWISE, *map(str, arguments)]
        return subprocess.run(
            command, env=env, input=stdin, capture_output=True, text=True, check=False, timeout=120
        )

    @property
    def service_settings(self):
        return dict(line.split("=", 1) for line in shlex.split((self.home / "services.env").read_text()))

    def sql(self, query, *arguments):
        async def fetch():
            connection = await asyncpg.connect(self.service_settings["EDGEWISE_DATABASE_URL"])
            try:
                return [tuple(row) for row in await connection.fetch(query, *arguments)]
            finally:
                await connection.close()

        return asyncio.run(fetch())

    def child(self, word):
        """The process that `up` started with this in its command line, if it is alive."""
        for process in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if any(
                    part == word or Path(part.split()[0]).name == word for part in process.cmdline() if part
                ):
                    return process
        return None

    def processes(self):
        """All that are working inside the scratch folder."""
        found = psutil.process_iter(["cwd"])
        return [p for p in found if p.info["cwd"] and Path(p.info["cwd"]).is_relative_to(self.folder)]
