import asyncio
import shutil
import socket
import sys
from contextlib import aclosing
from decimal import Decimal

import pydantic_monty
import pytest

from edgewise_core.nodes.data.code import Code
from edgewise_core.nodes.data.code_checks import SANDBOX_MODULES
from edgewise_core.values import NodeFailure
from edgewise_executor.effects.code.sandboxes import Sandboxes
from edgewise_platform.settings import Settings
from tests.canvases import canvas, end, node, path
from tests.core.support import diagnostics

needs_bubblewrap = pytest.mark.skipif(not shutil.which(Settings().bubblewrap), reason="needs bubblewrap")
PYTHONS = ["sandbox", pytest.param("cpython", marks=needs_bubblewrap)]
RUNTIMES = [*PYTHONS, "javascript"]
AWKWARD = {
    "text": "é'\"\\\n\0😀 ${x} {y}",
    "numbers": [0, -1.5, 2**53],
    "nothing": None,
    "nested": {"": [True]},
}


def code(runtime, body, **config):
    if runtime == "javascript":
        return Code(language=runtime, source=f"function main(inputs) {{\n{body} }}", **config)
    indented = body.replace("\n", "\n    ")
    return Code(runtime=runtime, source=f"def main(inputs):\n    {indented}", **config)


def sandboxes(**settings):
    return aclosing(Sandboxes(Settings(max_code_memory_bytes=60_000_000, max_value_bytes=10_000, **settings)))


async def outcome(running, job, inputs=None):
    try:
        return await running.run(job, inputs or {}, [])
    except NodeFailure as failure:
        return f"{failure.code}: {failure.message}"


@pytest.mark.parametrize("runtime", RUNTIMES)
async def test_each_way_to_fail_has_its_own_code_and_harms_no_later_call(runtime):
    cases = [
        ("1 / 0", "null.x", "code_failed", "(line 2)"),
        ("raise TimeoutError('late')", "throw null", "code_failed", ""),
        ("raise MemoryError('full')", "return Promise.reject(null)", "code_failed", ""),
        ("return (", "return (", "code_failed", "SyntaxError"),
        ("return main(inputs)", "return main(inputs)", "code_failed", "Error"),
        (
            "x = []\nwhile True: x.append('a' * 10**6 + str(len(x)))",
            "for (let x = [];;) x.push(new ArrayBuffer(1e6))",
            "code_out_of_memory",
            "60,000,000",
        ),
        ("return 'é' * 6000", "return 'é'.repeat(6000)", "code_output_too_large", "10,000"),
        ("return {'x': float('nan')}", "return {x: NaN}", "invalid_output", "JSON cannot hold"),
        ("return {'x': {1}}", "return {x: new Set([1])}", "invalid_output", "JSON cannot hold"),
    ]
    async with sandboxes(code_workers=1) as running:
        for python, javascript, failure, words in cases:
            found = await outcome(running, code(runtime, javascript if runtime == "javascript" else python))
            assert (found.partition(":")[0], words in found) == (failure, True), found
        assert await outcome(running, code(runtime, "return inputs"), AWKWARD) == AWKWARD


@pytest.mark.parametrize(
    ("runtime", "body"),
    [
        ("sandbox", "while True:\n  try: pass\n  except BaseException: pass"),
        ("sandbox", "import time\ntime.sleep(600)"),
        pytest.param("cpython", "import time\ntime.sleep(600)", marks=needs_bubblewrap),
        ("javascript", "for (;;) try { /(a+)+b/.test('a'.repeat(50)) } catch {}"),
    ],
)
async def test_code_is_stopped_at_its_time_limit(runtime, body):
    async with sandboxes(max_code_seconds=0.1) as running:
        assert (await outcome(running, code(runtime, body))).startswith("code_timeout")


@pytest.mark.parametrize(("runtime", "body"), [("sandbox", "while True: pass"), ("javascript", "for (;;);")])
async def test_a_cancelled_call_frees_its_worker(runtime, body):
    async with sandboxes(code_workers=1, max_code_seconds=3600) as running:
        assert await outcome(running, code(runtime, "return 1")) == {"result": 1}
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(outcome(running, code(runtime, body)), 0.05)
        assert await outcome(running, code(runtime, "return 2")) == {"result": 2}


@pytest.mark.parametrize(
    "job",
    [
        Code(
            source="from __future__ import annotations\nseen = []\n"
            "def main(n):\n    seen.append(n)\n    return {'seen': seen}",
            arguments="keywords",
        ),
        Code(
            language="javascript",
            source="var s = s ?? []; const main = async ({n}) => (s.push(n), {seen: s})",
        ),
    ],
    ids=["python", "javascript"],
)
async def test_a_thousand_calls_twenty_at_a_time_all_succeed_and_share_nothing(job):
    async def call_in_turn(numbers):
        return [n for n in numbers if await outcome(running, job, {"n": n}) != {"seen": [n]}]

    async with sandboxes() as running:
        assert await asyncio.gather(*(call_in_turn(range(i, 1000, 20)) for i in range(20))) == [[]] * 20


@pytest.mark.parametrize("runtime", PYTHONS)
async def test_python_has_no_files_network_or_environment(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGEWISE_LLM_API_KEY", "kept")
    (file := tmp_path / "kept.txt").write_text("kept")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"return open({str(file)!r}).read()",
            "return open('/made', 'w').write('a')",
            "import os\nreturn os.environ['EDGEWISE_LLM_API_KEY']",
            f"import socket\nsocket.create_connection({listener.getsockname()})",
            "import os\nreturn os.fork()",
        ]
        async with sandboxes() as running:
            for attempt in attempts:
                assert str(await outcome(running, code(runtime, attempt))).startswith("code_failed"), attempt


async def test_javascript_has_nothing_of_the_host():
    body = "return [typeof std, typeof os, typeof require, typeof process, typeof fetch]"
    async with sandboxes() as running:
        assert await outcome(running, code("javascript", body)) == {"result": ["undefined"] * 5}


@needs_bubblewrap
async def test_cpython_has_the_whole_language_and_library():
    body = (
        "import sqlite3, uuid, zlib\nfrom concurrent.futures import ThreadPoolExecutor as Pool\n"
        "def numbers(): yield from (1, 2)\n"
        "return [*Pool(1).map(str, numbers()), *sqlite3.connect(':memory:').execute('select 3')]"
    )
    async with sandboxes() as running:
        assert await outcome(running, code("cpython", body)) == {"result": ["1", "2", [3]]}


@pytest.mark.parametrize(
    ("program", "why"), [("no-such-program", "has no program"), ("false", "does not work here")]
)
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system itself is the reason")
async def test_cpython_is_refused_where_it_cannot_be_confined(program, why):
    async with sandboxes(bubblewrap=program) as running:
        found = await outcome(running, code("cpython", "return 1"))
    assert (found.startswith("runtime_unavailable"), why in found) == (True, True)


async def test_a_missing_sandbox_program_is_named_and_tried_again(monkeypatch, tmp_path):
    async with sandboxes() as running:
        with monkeypatch.context() as changed:
            changed.setenv("MONTY_BIN", str(tmp_path / "absent"))
            found = await outcome(running, code("sandbox", "return 1"))
        assert found.startswith("runtime_unavailable: This executor cannot start the program monty")
        assert await outcome(running, code("sandbox", "return 1")) == {"result": 1}


def test_the_modules_that_saving_expects_are_those_that_the_sandbox_has():
    def has(module):
        with pool.checkout() as session:
            return session.feed_run(
                f"try:\n  import {module}\n  x = True\nexcept ImportError:\n  x = False\nx"
            )

    with pydantic_monty.Monty() as pool:
        assert (
            set(filter(has, (sys.stdlib_module_names | SANDBOX_MODULES) - {"__future__"})) | {"__future__"}
            == SANDBOX_MODULES
        )


@pytest.mark.parametrize(
    ("job", "found", "words"),
    [
        (code("sandbox", "import json, requests"), "missing_module", "imports requests"),
        (code("sandbox", "from urllib.parse import quote"), "missing_module", "imports urllib.parse"),
        (code("cpython", "import uuid, numpy"), "missing_module", "imports numpy"),
        (code("javascript", "const _ = require('lodash')"), "missing_module", "imports lodash"),
        (code("sandbox", "del inputs['a']"), "unsupported_code", "uses del"),
        (code("sandbox", "return )"), "invalid_code", "line 2"),
        (Code(source="def run(inputs): pass"), "missing_main", "does not define main"),
    ],
)
def test_what_the_sandbox_lacks_is_named_on_save(job, found, words):
    [warning] = diagnostics(canvas([node("n", "code", config=job.model_dump())]))
    assert (warning.code, warning.severity, words in warning.message) == (found, "warning", True)


def test_a_run_checks_declared_outputs_and_shows_what_was_printed(api):
    python = code(
        "sandbox", "print('got', inputs['n'])\nreturn {'twice': inputs['n'] * 2}", outputs={"twice": "number"}
    )
    javascript = code("javascript", "console.log(inputs); return inputs.n + 1")
    nodes = [
        node("py", "code", config=python.model_dump(), inputs={"n": path("input.n")}),
        node("js", "code", config=javascript.model_dump(), inputs={"n": path("nodes.py.twice")}),
        end(got=path("nodes.js.result")),
    ]
    workflow = api.create(canvas(nodes))
    run = api.run(workflow, {"n": 20})
    assert run["output"] == {"got": 41}
    assert [step["notes"] for step in api.steps(run)[:2]] == [["got 20\n"], ['{"n":40}\n']]
    error = api.run(workflow, {"n": "a"})["error"]
    assert (error["code"], error["node_id"]) == ("invalid_output", "py")
    assert [found.code for found in diagnostics(canvas([nodes[0], end(got=path("nodes.py.thrice"))]))] == [
        "unknown_path"
    ]


THIRD, LONG, ID = Decimal("0." + "3" * 34), Decimal("12345678901234567890.12"), 7312345678901234567


@pytest.mark.parametrize("runtime", RUNTIMES)
async def test_long_numbers_come_back_whole_and_are_never_computed_wrongly(runtime):
    given = {"third": THIRD, "long": LONG, "id": ID, "nearly": Decimal("0." + "9" * 34), "one": 1.0}
    given["twins"] = [Decimal("0.10000000000000001"), 0.1]

    async def result(expression):
        returned = await outcome(running, code(runtime, f"return {expression}"), given)
        return returned if isinstance(returned, str) else returned.get("result", returned)

    async with sandboxes() as running:
        assert await result("inputs") == given
        assert await result("[inputs['third'] * 3, inputs['one'] / 4]") == [1, 0.25]
        assert "TypeError" in await result("inputs['long'] + 0.01")
        if runtime == "javascript":
            assert "round it before" in await result("inputs.long > 5")
            assert "TypeError" in await result("inputs.id + 1")
            spelt = await result(
                "[inputs.id + 1n, `${inputs.long}`, JSON.stringify([inputs.id, inputs.long])]"
            )
            assert spelt == [ID + 1, str(LONG), f"[{ID},{LONG}]"]
        else:
            doubled = await result("[inputs['id'] + 1, inputs['long'] * 10**15 + 1, inputs['long'] * 2]")
            assert doubled == [
                ID + 1,
                12345678901234567890120000000000001,
                Decimal("24691357802469135780.24"),
            ]


async def test_javascript_refuses_the_locales_and_time_zones_that_it_lacks():
    async with sandboxes() as running:
        for call in (
            "new Date(0).toLocaleDateString('en-CA')",
            "new Date(0).toLocaleTimeString(undefined, {timeZone: 'Europe/Berlin'})",
            "(1234.5).toLocaleString('de-DE')",
            "new Float64Array([0.5]).toLocaleString('de')",
            "'i'.toLocaleUpperCase('tr')",
            "'a10'.localeCompare('a9', undefined, {numeric: true})",
        ):
            assert "takes no locale" in await outcome(running, code("javascript", f"return {call}")), call
        assert "(line 2)" in await outcome(running, code("javascript", "return (1).toLocaleString('de')"))


async def test_javascript_with_no_locale_sorts_and_groups_as_node_does():
    words = ["_a", "1", "a", "A", "a b", "ab", "b", "e", "é", "Éa", "eb", "Łódź", "m", "Z"]
    async with sandboxes() as running:
        for source, result in [
            (f"{words[::-1]}.sort((a, b) => a.localeCompare(b))", words),
            (
                "[-1234567.8912, 0.12345, 1000n].map((n) => n.toLocaleString())",
                ["-1,234,567.891", "0.123", "1,000"],
            ),
        ]:
            assert await outcome(running, code("javascript", f"return {source}")) == {"result": result}
