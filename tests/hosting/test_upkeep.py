"""Backups, and what doctor and migrate say."""

import asyncio
import io
import json
import socket
import tarfile
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from edgewise_cli.upkeep import backups
from edgewise_cli.upkeep.access import connected
from edgewise_cli.upkeep.archive import Manifest, digest_of, pack
from edgewise_cli.upkeep.doctor import examine
from edgewise_gateway.accounts.authentication import Authenticator
from edgewise_platform.settings import Settings, SetupError
from tests.canvases import canvas, loan, pause, post
from tests.installation import Installation
from tests.outside import Outside, Reply
from tests.runs.support import answer

pytestmark = pytest.mark.slow

OTHER_KEY = "the key of another installation"


@pytest.fixture(scope="module")
def outside():
    with Outside() as server:
        yield server


@pytest.fixture(scope="module")
def lost(tmp_path_factory, outside):
    """An installation that was backed up while it ran, and has stopped."""
    with Installation(tmp_path_factory.mktemp("lost"), api_key=None) as own:
        key = (own.home / "admin-key").read_text().strip()
        api = own.client(key)
        workflow = api.create(loan())
        api.ok("PUT", workflow, loan(0.5))
        api.ok("PUT", "/secrets/TOKEN", {"value": "open sesame"})
        file = api.ok("POST", "/files?filename=a.bin", bytes(range(256)))
        sending = post("send", f"{outside.url}/send", {"secret": "TOKEN"})
        made = SimpleNamespace(
            installation=own,
            key=key,
            workflow=workflow,
            versions=[api.ok("GET", workflow, params={"at_version": n})["canvas"] for n in (1, 2)],
            finished=api.run(workflow, {"income": 9, "debt": 1}),
            waiting=api.run(api.create(canvas([pause("ask"), sending]))),
            link=urlsplit(api.ok("POST", f"/files/{file['file_id']}/links", {})["url"]).path,
            backup=own.folder / "backup.tar",
        )
        done = own.command("backup", made.backup)
        assert done.returncode == 0, done.stderr
    return made


@pytest.fixture(scope="module")
def restored(tmp_path_factory, lost):
    own = Installation(tmp_path_factory.mktemp("restored"), api_key=None)
    done = own.command("restore-backup", lost.backup)
    assert done.returncode == 0, done.stderr
    with own:
        yield own


async def findings(**settings):
    return {found.check: (found.status, found.detail) async for found in examine(Settings(**settings))}


def test_a_restored_installation_has_everything_and_goes_on(lost, restored, outside):
    api = restored.client(lost.key)
    assert (restored.home / "admin-key").read_text().strip() == lost.key
    assert [api.ok("GET", lost.workflow, params={"at_version": n})["canvas"] for n in (1, 2)] == lost.versions
    assert api.ok("GET", f"/runs/{lost.finished['id']}") == lost.finished
    assert restored.client().get(lost.link).content == bytes(range(256))
    assert answer(api, lost.waiting["waiting"][0], wait=True)["status"] == "succeeded"
    assert b"open sesame" in outside.calls["/send"][0].content
    assert api.ok("POST", f"{lost.workflow}/query", {"query": "debt ratio"})["results"]
    assert api.ok("PUT", lost.workflow, loan(0.6))["version"] == 3


async def test_a_backup_is_private_and_never_replaces_a_file(lost):
    before = lost.backup.read_bytes()
    with pytest.raises(SetupError, match="exists already"):
        await backups.back_up(Settings(home=lost.installation.home), lost.backup)
    assert (lost.backup.read_bytes(), lost.backup.stat().st_mode & 0o777) == (before, 0o600)


def test_a_backup_gives_no_key_away(lost):
    content = lost.backup.read_bytes()
    for name in ("encryption-key", "admin-key", "internal-secret", "metrics-token"):
        assert (lost.installation.home / name).read_bytes().strip() not in content


async def test_another_machine_needs_the_key_or_does_without_the_secrets(
    lost, restored, spare_keys, tmp_path
):
    async def machine(name):
        await asyncio.to_thread(restored.sql, f"CREATE DATABASE {name}")
        url = restored.service_settings["EDGEWISE_DATABASE_URL"].replace("/postgres?", f"/{name}?")
        return {"home": tmp_path / name, "database_url": url, "spare_keys": tmp_path / "none"}

    there, key = await machine("with_key"), (lost.installation.home / "encryption-key").read_text()
    with pytest.raises(SetupError, match="--key-file"):
        await backups.restore(Settings(**there), lost.backup)
    [spare] = [file for file in spare_keys.iterdir() if file.read_text() == key]
    await backups.restore(Settings(**there), lost.backup, spare)
    assert (await findings(**there))["encryption_key"][0] == "ok"

    there = await machine("without_key")
    await backups.restore(Settings(**there), lost.backup, without_key=True)
    async with connected(Settings(**there)) as database:
        admin = await Authenticator(database).key_holder((there["home"] / "admin-key").read_text().strip())
    assert admin.installation_admin


async def test_a_backup_that_fails_leaves_no_file(tmp_path):
    with pytest.raises(SetupError, match="There is no database in"):
        await backups.back_up(Settings(home=tmp_path / "home"), tmp_path / "backup.tar")
    assert list(tmp_path.iterdir()) == []


async def test_a_restore_never_overwrites_an_installation(lost, restored):
    with pytest.raises(SetupError, match="is in use"):
        await backups.restore(Settings(home=restored.home), lost.backup)
    with pytest.raises(SetupError, match="never overwrites"):
        await backups.restore(Settings(home=lost.installation.home), lost.backup)


async def test_a_stopped_home_moves_to_another_server_through_a_pipe_but_only_with_its_key(
    lost, restored, tmp_path, monkeypatch
):
    pipe = io.TextIOWrapper(io.BytesIO())
    with monkeypatch.context() as piped:
        piped.setattr("sys.stdout", pipe)
        await backups.back_up(Settings(home=lost.installation.home), backups.PIPE)
    monkeypatch.setattr("sys.stdin", pipe)
    await asyncio.to_thread(restored.sql, "CREATE DATABASE moved")
    url = restored.service_settings["EDGEWISE_DATABASE_URL"].replace("/postgres?", "/moved?")
    there = {"home": tmp_path, "database_url": url}

    pipe.buffer.seek(0)
    with pytest.raises(SetupError, match="not the key of this backup"):
        await backups.restore(Settings(**there, encryption_key=OTHER_KEY), backups.PIPE)
    assert (await findings(**there))["schemas"][0] == "warning"  # as it is still empty

    pipe.buffer.seek(0)
    await backups.restore(Settings(**there), backups.PIPE)
    found = await findings(**there)
    assert (found["schemas"][0], found["encryption_key"][0]) == ("ok", "ok")


def repacked(dump, **changes):
    fields = {"edgewise_version": "9", "created_at": datetime.now(UTC), "revisions": {}}
    pack(Manifest(**fields | {"dump_sha256": digest_of(dump)} | changes), dump, packed := io.BytesIO())
    return packed.getvalue()


def another_tar(_):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("notes.txt"))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("spoilt", "complaint"),
    [
        (lambda _: b"", "not a backup"),
        (another_tar, "not a backup"),
        (lambda dump: repacked(dump)[:20_000], "not all of one"),
        (lambda dump: repacked(dump).replace(b"data" * 9, b"date" * 9), "damaged"),
        (lambda dump: repacked(dump, format=3), "newer Edgewise"),
        (lambda dump: repacked(dump, revisions={"executor": "9999"}), "newer Edgewise"),
    ],
)
async def test_a_file_that_cannot_be_restored_changes_nothing(tmp_path, spoilt, complaint):
    (dump := tmp_path / "dump").write_bytes(b"data" * 10_000)
    (file := tmp_path / "backup.tar").write_bytes(spoilt(dump))
    with pytest.raises(SetupError, match=complaint):
        await backups.restore(Settings(home=tmp_path / "home"), file)
    assert not (tmp_path / "home").exists()


def test_migrate_finds_the_database_of_a_running_home(restored):
    done = restored.command("migrate")
    assert (done.returncode, done.stdout.count("already at")) == (0, 6), done.stderr


def test_doctor_names_a_wrong_key_and_a_misspelt_setting(restored):
    done = restored.command("doctor", "--json", EDGEWISE_ENCRYPTION_KEY=OTHER_KEY, EDGEWISE_MAX_NODE=5)
    found = {each["check"]: each for each in json.loads(done.stdout)}
    assert [check for check in found if found[check]["status"] == "error"] == ["encryption_key"]
    assert "Did you mean EDGEWISE_MAX_NODES?" in found["settings"]["detail"]
    assert {found[check]["status"] for check in ("database", "schemas", "redis", "services")} == {"ok"}
    assert done.returncode == 1


async def test_doctor_names_each_server_that_it_cannot_reach_and_no_password(tmp_path, outside):
    outside.script("/v1/models", Reply(401))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        found = await findings(
            home=tmp_path / "home",
            database_url=f"postgresql://me:hunter2@{address}/x",
            redis_url=f"redis://:hunter2@{address}",
            url=f"http://{address}",
            llm_base_url=f"{outside.url}/v1",
            llm_model="any",
        )
    assert [check for check in found if found[check][0] == "error"] == ["database", "redis", "services"]
    assert "HTTP 401" in found["language_model"][1]
    assert ("hunter2" in str(found), (tmp_path / "home").exists()) == (False, False)
