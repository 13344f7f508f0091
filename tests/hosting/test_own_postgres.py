"""A PostgreSQL that others run: an older one, over TLS, for a user who is no superuser."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import asyncpg
import numpy as np
import pytest
from sqlmodel import select

from edgewise_cli.hosting.ports import free_port
from edgewise_cli.hosting.postgres import as_seen_by_server, process_options
from edgewise_cli.upkeep.access import connected
from edgewise_graphrag.tables import TextRow
from edgewise_graphrag.vectors.nearest import by_index
from edgewise_platform.database_url import DatabaseUrl
from edgewise_platform.migrations import migrate
from edgewise_platform.settings import Settings, SetupError
from tests.canvases import loan
from tests.installation import Installation, eventually

HOSTED = "sslmode=require&channel_binding=require&connect_timeout=20&keepalives=1&gssencmode=disable"


def read(query):
    url = DatabaseUrl.of(Settings(database_url=f"postgresql+asyncpg://me:pw@db.example/mine?{query}"))
    return url, {name: value for name, [value] in parse_qs(urlsplit(url.for_asyncpg).query).items()}


def test_options_for_the_client_are_not_sent_to_the_server():
    url, options = read("connect_timeout=3&keepalives_idle=9&channel_binding=prefer&options=-c%20jit%3Doff")
    assert (url.connect_seconds, options) == (3, {"options": "-c jit=off"})
    assert url.for_libpq.startswith("postgresql://me:pw@db.example/mine?connect_timeout=3&")
    assert read("connect_timeout=0")[0].connect_seconds is None


@pytest.mark.parametrize("query", [HOSTED, "sslrootcert=system"])
def test_a_server_that_must_prove_itself_has_its_certificate_checked(query):
    options = read(query)[1]
    assert options["sslmode"] == "verify-full"
    assert Path(options["sslrootcert"]).is_file()


@pytest.mark.parametrize("query", ["connect_timeout=soon", "gssencmode=require"])
def test_an_option_that_cannot_be_kept_is_named(query):
    with pytest.raises(SetupError, match="EDGEWISE_DATABASE_URL"):
        read(query)


class Server:
    def __init__(self, port, certificate):
        self.port, self.certificate = port, certificate

    def sql(self, statement, database="postgres"):
        async def execute():
            connection = await asyncpg.connect(
                host="127.0.0.1", port=self.port, user="root", database=database
            )
            await connection.execute(statement)
            await connection.close()

        asyncio.run(execute())

    def database(self, name, *, with_pgvector=True):
        self.sql(f"CREATE DATABASE {name} OWNER tenant")
        if with_pgvector:
            self.sql("CREATE EXTENSION vector", name)
        return (
            f"postgres://tenant:p%40ss@localhost:{self.port}/{name}?{HOSTED}&sslrootcert={self.certificate}"
        )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """PostgreSQL 16 with pgvector 0.7."""
    prefix = Settings().cache / "postgres-16-for-tests"
    if not (prefix / "bin/postgres").exists():
        if not shutil.which("micromamba"):
            pytest.skip("needs micromamba")
        packages = ("--channel=conda-forge", "postgresql=16", "pgvector=0.7")
        subprocess.run(
            ["micromamba", "create", "--quiet", "--yes", f"--prefix={prefix}", *packages], check=True
        )
    data, port, options = tmp_path_factory.mktemp("data"), free_port(), process_options()
    if "user" in options:
        os.chown(data, options["user"], options["group"])

    def run(program, *arguments):
        subprocess.run(
            [prefix / "bin" / program, *arguments], cwd=data, check=True, capture_output=True, **options
        )

    run("initdb", "-D", as_seen_by_server(data), "--username=root", "--encoding=UTF8", "--locale=C")
    run("openssl", "req", "-x509", "-nodes", "-subj=/CN=localhost", "-keyout=server.key", "-out=server.crt")
    (data / "pg_hba.conf").write_text("host all root 127.0.0.1/32 trust\nhostssl all all all scram-sha-256\n")
    settings = (f"--port={port}", "--ssl=on", "--unix_socket_directories=", "--listen_addresses=127.0.0.1")
    command = [prefix / "bin/postgres", "-D", as_seen_by_server(data), *settings]
    with subprocess.Popen(command, cwd=data, stderr=subprocess.DEVNULL, **options) as process:
        try:
            probe = [prefix / "bin/pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}"]
            eventually(lambda: subprocess.run(probe, check=False).returncode == 0)
            started = Server(port, data / "server.crt")
            started.sql("CREATE USER tenant PASSWORD 'p@ss'; CREATE USER guest PASSWORD 'p@ss'")
            yield started
        finally:
            process.terminate()


def said(done):
    assert "Traceback" not in done.stderr, done.stderr
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.slow
def test_what_an_administrator_must_do_is_said_by_doctor_and_at_the_start(server, tmp_path):
    bare, ready = server.database("bare", with_pgvector=False), server.database("ready")
    server.sql("CREATE DATABASE latin OWNER tenant ENCODING 'LATIN1' TEMPLATE template0")
    remedies = {
        bare: "CREATE EXTENSION vector;",
        ready.replace("tenant:", "guest:"): "GRANT CREATE ON DATABASE ready TO guest;",
        ready.replace("/ready?", "/latin?"): "ENCODING 'UTF8'",
        ready.partition("&sslrootcert")[0]: "Add sslrootcert=FILE",
        f"{ready}&pgbouncer=true": '"pgbouncer"',
    }
    for url, remedy in remedies.items():
        for command in ("doctor", "migrate"):
            done = Installation(tmp_path, database_url=url).command(command, COLUMNS=300)
            assert (done.returncode, remedy in said(done)) == (1, True), said(done)


@pytest.mark.slow
def test_an_installation_moves_from_the_embedded_server_to_an_older_one_and_on(server, tmp_path_factory):
    def restored(backup, name):
        own = Installation(tmp_path_factory.mktemp(name), api_key=None, database_url=server.database(name))
        done = own.command("restore-backup", backup)
        assert done.returncode == 0, done.stderr
        return own

    with Installation(tmp_path_factory.mktemp("embedded")) as first:
        workflow = first.admin.create(loan())
        first.admin.ok("PUT", workflow, loan() | {"description": "\nSET transaction_timeout = 0;\n"})
        before = first.admin.ok("GET", workflow)
        assert first.command("backup", first.folder / "18.tar").returncode == 0
    second = restored(first.folder / "18.tar", "second")
    assert second.command("backup", second.folder / "16.tar").returncode == 0
    with restored(second.folder / "16.tar", "third") as third:
        api = third.client(first.key)
        assert api.ok("GET", workflow) == before
        assert api.run(workflow, {"income": 9, "debt": 1})["status"] == "succeeded"
        assert api.ok("POST", f"{workflow}/query", {"query": "debt ratio"})["results"]
        assert "With pgvector 0.7" in said(third.command("doctor", COLUMNS=300))


@pytest.mark.slow
def test_a_restore_that_fails_leaves_the_database_empty(server, tmp_path_factory):
    first = Installation(tmp_path_factory.mktemp("source"), database_url=server.database("source"))
    with first:
        assert first.command("backup", first.folder / "a.tar").returncode == 0
    second = Installation(
        tmp_path_factory.mktemp("taken"), api_key=None, database_url=server.database("taken")
    )
    server.sql("CREATE SCHEMA reasoner AUTHORIZATION tenant", "taken")
    done = second.command("restore-backup", first.folder / "a.tar")
    assert (done.returncode, 'schema "reasoner" already exists' in said(done)) == (1, True)
    server.sql("DROP SCHEMA reasoner", "taken")
    assert second.command("restore-backup", first.folder / "a.tar").returncode == 0


@pytest.mark.slow
def test_search_scans_where_pgvector_cannot_read_its_index_iteratively(server):
    async def search(settings):
        async with connected(settings) as database:
            await migrate(database, "graphrag", settings)
            return await by_index(database, TextRow, select(TextRow), np.ones(384, np.float32), 0)

    assert asyncio.run(search(Settings(database_url=server.database("scanned")))) is None
