import runpy
import shutil

import pytest
from starlette.requests import Request

from edgewise_gateway.console.serving import page_for
from tests.conftest import ROOT


@pytest.fixture
def builder(tmp_path, monkeypatch):
    """console/build.py in a checkout of its own, with an npm that only notes what it is asked."""
    for name in ("console/src/main.tsx", "console/package-lock.json", "contracts/openapi/gateway.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("first")
    module = runpy.run_path(shutil.copy(ROOT / "console/build.py", tmp_path / "console"))
    for folder in (module["BUILT"], tmp_path / "console/node_modules"):
        folder.mkdir(parents=True)
    write_program(tmp_path / "node", "echo v24.1.0")
    write_program(tmp_path / "npm", "echo $1")
    monkeypatch.setenv("PATH", str(tmp_path))
    return module


def write_program(file, command):
    file.write_text(f"#!/bin/sh\n{command}\n")
    file.chmod(0o755)


@pytest.mark.parametrize(
    ("changed", "steps"),
    [
        ("console/src/schema.d.ts", []),
        ("console/src/main.tsx", ["run"]),
        ("contracts/openapi/gateway.json", ["run"]),
        ("console/package-lock.json", ["ci", "run"]),
    ],
)
def test_only_what_is_out_of_date_is_done_again(builder, tmp_path, capfd, changed, steps):
    builder["build"]()
    assert capfd.readouterr().out.split() == ["ci", "run"]
    (tmp_path / changed).write_text("second")
    builder["build"]()
    assert capfd.readouterr().out.split() == steps


def test_a_build_that_failed_is_not_up_to_date(builder, tmp_path):
    write_program(tmp_path / "npm", 'test "$1" = ci')
    with pytest.raises(SystemExit, match="`npm run --silent build` failed"):
        builder["build"]()
    assert not builder["is_up_to_date"]()


@pytest.mark.parametrize(
    ("version", "will_do"), [("v18.20.4", False), ("v20.19.0", True), ("v21.7.3", False), ("?", False)]
)
def test_a_node_that_is_too_old_is_passed_over(builder, tmp_path, version, will_do):
    write_program(tmp_path / "node", f"echo '{version}'")
    assert bool(builder["node_search_path"]()) is will_do


async def test_a_console_that_was_not_built_says_how_to_build_it(tmp_path):
    page = await page_for(Request({"type": "http", "path": "/console/"}), built=tmp_path)
    assert (page.status_code, b"make console" in page.body) == (503, True)
