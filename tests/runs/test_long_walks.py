"""No walk holds the event loop, and an answer costs only what is new."""

import asyncio
import time
from functools import partial
from unittest.mock import AsyncMock, Mock

import pytest

from edgewise.models.runs import RunRequest
from edgewise_core.language.jinja.rendering import compile_template
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Budget, Meter
from edgewise_core.values.yielding import give_way
from edgewise_executor.engine.batches import BatchMaker
from edgewise_executor.engine.storing import NewRun
from edgewise_platform.slicing import TookTooLong, in_slices
from edgewise_platform.versions import Head
from tests.canvases import calculation, canvas, chain, each_of, end, inside, path, pause, value
from tests.runs.support import answer


def formulas_without_end():
    meter = Meter(Limits(max_formula_steps=10**15))
    while True:
        meter.spend(1)


def templates_without_end():
    template = compile_template("{% for i in range(1000) %}{{ i }}{% endfor %}", trim_blocks=False)
    while True:
        template.render({}, 10**6, Budget(10**6))


@pytest.mark.parametrize("work", [formulas_without_end, templates_without_end])
async def test_long_work_can_be_stopped(work):
    with pytest.raises(TookTooLong):
        await in_slices(work, 0.01)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(in_slices(work), 0.01)


async def test_computations_take_turns():
    begun = set()

    def until_all_have_begun(name):
        begun.add(name)
        while len(begun) < 3:
            give_way()
        return name

    assert await asyncio.gather(*(in_slices(partial(until_all_have_begun, name)) for name in "abc")) == [
        *"abc"
    ]


async def test_a_run_that_outlasts_its_batchs_time_is_queued_with_the_rest():
    launch = Mock(
        walked=lambda *_: formulas_without_end(),
        queued=lambda inputs, *_: NewRun({"path": [], "inputs": inputs}),
    )
    launcher = AsyncMock()
    launcher.heads.of_line.return_value = Head("long", 1, 1, None, None)
    launcher.launch.return_value = launch
    maker = BatchMaker(launcher, Mock(), RunRequest(), time.monotonic() + 0.05)
    made = await asyncio.wait_for(maker.make("long", None, [{"inputs": {"n": n}} for n in (1, 0)], 0), 30)
    assert [new.columns["inputs"] for new in made] == [{"n": 1}, {"n": 0}]


def test_a_long_run_without_effects_is_stored_first_and_then_finished(api):
    steps = [calculation(f"add{n}", "add", path("context.item"), value(n)) for n in range(9)]
    each = each_of("each", value(list(range(10_000))), collect=path("nodes.add8.result"))
    nodes = [each, *inside("each", *steps), end(sums=path("nodes.each.results"))]
    workflow = api.create(canvas(nodes, chain("each", "done") + chain(*(step["id"] for step in steps))))
    reply = api.post(f"{workflow}/runs", json={"wait": False})
    assert reply.status_code == 202
    assert api.await_run(reply.json())["output"] == {"sums": list(range(8, 10_008))}


def test_a_walk_that_is_kept_between_answers_misses_no_command(api):
    each = each_of("each", value(list(range(12))), collect=path("context.item"), mode="sequential")
    nodes = [each, *inside("each", pause("ask", mode="approval")), end(items=path("nodes.each.results"))]
    run = api.run(api.create(canvas(nodes, chain("each", "done"))))
    for number in range(12):
        [wait] = run["waiting"]
        assert wait["rounds"] == [number]
        if number == 9:
            api.ok("POST", f"/runs/{run['id']}/pause")
            assert answer(api, wait, wait=True)["status"] == "paused"
            run = api.await_run(api.ok("POST", f"/runs/{run['id']}/resume"), "waiting")
        else:
            run = answer(api, wait, wait=True)
    assert run["output"] == {"items": list(range(12))}
