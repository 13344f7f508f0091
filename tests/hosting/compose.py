"""Runs deploy/docker-compose.yml as plain processes: its commands, settings, order and health checks.

What Docker would give each container, a name and a port of its own, becomes a free port on loopback.
"""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from graphlib import TopologicalSorter
from pathlib import Path

import yaml

from edgewise_cli.hosting.ports import LOOPBACK, free_port
from edgewise_cli.hosting.postgres import as_seen_by_server, create_cluster, process_options
from edgewise_cli.hosting.programs import installed_programs
from edgewise_platform.settings import Settings
from tests.installation import EDGEWISE, eventually

DEPLOY = Path(__file__).parents[2] / "deploy"


def make_secrets(folder):
    """In a copy of deploy/, as a user would. Returns that copy."""
    copy = shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns("*.env"))
    subprocess.run([copy / "make-secrets"], check=True, capture_output=True)
    return copy


def read_services(variables):
    """Compose fills in variables as the shell does."""
    services = yaml.safe_load((DEPLOY / "docker-compose.yml").read_text())["services"]
    script = f"cat <<END\n{json.dumps(services)}\nEND"
    env = {"PATH": os.defpath, **variables}
    return json.loads(subprocess.run(["sh", "-c", script], env=env, capture_output=True, check=True).stdout)


class Container:
    def __init__(self, compose, name, port):
        self.name, self.port, self.url = name, port, f"http://{LOOPBACK}:{port}"
        self.folder, self.log = compose.folder / f"{name}-{port}", compose.folder / f"{name}-{port}.log"
        self._compose, self._service = compose, compose.services[name]
        self.process = None

    def _local(self, text):
        ports = self._compose.ports | {"localhost": self.port}
        return re.sub(rf"(?<=[/@])({'|'.join(ports)}):\d+", lambda host: f"{LOOPBACK}:{ports[host[1]]}", text)

    @property
    def env(self):
        given = self._compose.base_environment | {"EDGEWISE_HOME": str(self.folder)}
        return given | {name: self._local(value) for name, value in self._service["environment"].items()}

    def start(self):
        command, options = self._service["command"], {"env": self.env}
        if self.name == "postgres":
            options = self._set_up_postgres()
            where = [f"--listen_addresses={LOOPBACK}", f"--port={self.port}", "--unix_socket_directories="]
            program = self._compose.programs / command[0]
            command = [program, "-D", as_seen_by_server(self.folder), *command[1:], *where]
        elif self.name == "redis":
            command = [*command, "--bind", LOOPBACK, "--port", str(self.port)]
        elif command[0] == "serve":
            command = [EDGEWISE, *command, f"--host={LOOPBACK}", f"--port={self.port}"]  # the last one counts
        else:
            command = [EDGEWISE, *command]
        self.folder.mkdir(exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **options)

    def _set_up_postgres(self):
        """What the image does at its first start."""
        given, programs, options = self._service["environment"], self._compose.programs, process_options()
        create_cluster(self.folder, programs, given["POSTGRES_USER"], given["POSTGRES_PASSWORD"])
        single = [programs / "postgres", "--single", "-D", as_seen_by_server(self.folder), "postgres"]
        statement = f"CREATE DATABASE {given['POSTGRES_DB']}\n".encode()
        subprocess.run(single, input=statement, cwd=self.folder, check=True, capture_output=True, **options)
        return options

    def is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        kind, *check = map(self._local, self._service["healthcheck"]["test"])
        assert kind == "CMD"
        return subprocess.run(check, env=self.env, capture_output=True, check=False).returncode == 0

    def await_condition(self, condition):
        if condition == "service_healthy":
            eventually(self.is_healthy, 600)
        elif condition == "service_completed_successfully":
            assert self.process.wait(600) == 0, self.log.read_text()

    def ask_to_stop(self):
        self.process.send_signal(signal.SIGINT if self.name == "postgres" else signal.SIGTERM)

    def log_records(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")]


class Compose:
    def __init__(self, folder, **settings_env):
        self.folder = folder
        lines = (make_secrets(folder) / ".env").read_text().splitlines()
        self.variables = dict(line.split("=") for line in lines)
        self.services = read_services(self.variables)
        self.ports = {name: free_port() for name in self.services}
        cache = Settings().cache
        self.programs = asyncio.run(installed_programs(cache))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("EDGEWISE_")}
        path = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        self.base_environment = inherited | {"PATH": path, "EDGEWISE_CACHE": str(cache)} | settings_env
        self.containers = {}
        """The replicas of each service. Its name leads to the first."""
        self._waves = []

    def __getitem__(self, name):
        return self.containers[name][0]

    def __enter__(self):
        try:
            self._up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for wave in reversed(self._waves):
            for container in wave:
                container.ask_to_stop()
            for container in wave:
                with suppress(subprocess.TimeoutExpired):
                    container.process.wait(120)
                container.process.kill()

    def _up(self):
        needs = {
            name: _needs(service) for name, service in self.services.items() if "profiles" not in service
        }
        order = TopologicalSorter(needs)
        order.prepare()
        while order.is_active():
            self._waves.append([])
            for name in order.get_ready():
                for other, condition in needs[name].items():
                    self[other].await_condition(condition)
                replicas = int(self.services[name].get("deploy", {}).get("replicas", 1))
                ports = [self.ports[name], *(free_port() for _ in range(replicas - 1))]
                self.containers[name] = [Container(self, name, port) for port in ports]
                for container in self.containers[name]:
                    container.start()
                    self._waves[-1].append(container)
                order.done(name)
        for container in (each for name in needs if name != "migrate" for each in self.containers[name]):
            container.await_condition("service_healthy")

    def run(self, name, *command, **environment):
        """As `docker compose run` does."""
        env = Container(self, name, self.ports[name]).env | environment
        arguments = [EDGEWISE, *(command or self.services[name]["command"])]
        return subprocess.run(arguments, env=env, capture_output=True, text=True, check=False, timeout=300)


def _needs(service):
    needed = service.get("depends_on", {})
    if isinstance(needed, list):
        return dict.fromkeys(needed, "service_started")
    return {name: how["condition"] for name, how in needed.items()}
