"""Adding to a state field costs what is added, and gives what joining the whole of it each time gives."""

import cProfile
import sys
import tracemalloc
from contextvars import copy_context
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_core.language.reducers import apply_write
from edgewise_core.running import field_value
from edgewise_core.running.results import Failed
from edgewise_core.values import NodeFailure, canonical
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.schemas import Checker
from edgewise_core.values.yielding import ON_YIELD
from tests.canvases import canvas, chain, each_of, end, fields, inside, node, path, state
from tests.core.support import run, walk

ITEM = path("context.item")
LIST = {"type": "array", "default": [], "items": {"type": "object"}, "maxItems": 10_000}
OBJECT = {"type": "object", "default": {}, "additionalProperties": {"type": "integer"}}
WRITING = node("add", writes={"state.all": ITEM})
ASSIGNMENT = {"target": path("state.all"), "operation": "append", "value": ITEM}
BY_REDUCER = {
    "append": (LIST | {"reducer": "append"}, WRITING),
    "set_union": (LIST | {"reducer": "set_union"}, node("add", writes={"state.all": {"array": [ITEM]}})),
    "merge_object": (OBJECT | {"reducer": "merge_object"}, WRITING),
}
BY_REPLACING = {
    "assignment": (LIST, node("add", "variable_assignment", config={"assignments": [ASSIGNMENT]})),
    "formula": (LIST, node("add", writes={"state.all": {"formula": "append(state.all, context.item)"}})),
    "read each round": (
        LIST | {"reducer": "append"},
        WRITING | {"type": "compute", "inputs": {"so_far": path("state.all"), "all": path("input.items")}},
    ),
}


def gathering(field, step, mode):
    nodes = [
        each_of("each", path("input.items"), mode=mode),
        *inside("each", step),
        end(all=path("state.all")),
    ]
    return canvas(nodes, chain("each", "done"), input=fields(items="array"), state=state(all=field))


def work(monkeypatch, document, rounds):
    """The calls that a run makes, the items that it validates, and those that it copies to join them."""
    validated, joined = [], []
    check, join = Checker.field_violations, field_value._joined  # noqa: SLF001
    started = walk(document, {"items": [{f"n{n}": n} for n in range(rounds)]})
    with monkeypatch.context() as patch, cProfile.Profile() as profile:
        patch.setattr(
            Checker,
            "field_violations",
            lambda *given: validated.append(len(given[1]["all"])) or check(*given),
        )
        patch.setattr(
            field_value, "_joined", lambda parts: joined.append(sum(map(len, parts))) or join(parts)
        )
        started.advance()
    assert len(started.ending.result.output["all"]) == rounds
    return sum(each.callcount for each in profile.getstats()), sum(validated), sum(joined)


@pytest.mark.parametrize(
    ("way", "mode"),
    [(way, "isolated") for way in BY_REDUCER] + [(way, "sequential") for way in BY_REDUCER | BY_REPLACING],
)
def test_four_times_the_rounds_are_four_times_the_work(monkeypatch, way, mode):
    document = gathering(*(BY_REDUCER | BY_REPLACING)[way], mode)
    (few_calls, *_), (calls, validated, joined) = (work(monkeypatch, document, n) for n in (200, 800))
    assert calls < 5 * few_calls
    assert validated <= 2 * 800
    assert way in BY_REPLACING or joined <= 800


def test_the_lists_that_later_rounds_replace_are_not_kept():
    started = walk(gathering(*BY_REPLACING["assignment"], "sequential"), {"items": [{}] * 1500})
    tracemalloc.start()
    try:
        started.advance()
        assert tracemalloc.get_traced_memory()[1] < 2_000_000  # all of them take nine million bytes
    finally:
        tracemalloc.stop()


def test_measuring_many_items_and_merging_their_writes_give_way_often():
    started = walk(gathering(*BY_REDUCER["append"], "isolated"), {"items": [{"n": n} for n in range(1000)]})
    stretches, context = [0], copy_context()

    def count(_frame, event, _argument):
        stretches[-1] += event == "call" and _frame.f_code.co_name == "_measure"

    context.run(ON_YIELD.set, lambda: stretches.append(0))
    sys.setprofile(count)
    try:
        context.run(started.advance)
    finally:
        sys.setprofile(None)
    assert max(stretches) < 200 < sum(stretches)


SCALARS = st.sampled_from([0, 1, 1.0, True, None, "a", "é", [1], [[1]], {"a": 1}])
LISTS = st.lists(SCALARS, max_size=3)
WRITES = {
    "append": ("array", [], SCALARS | LISTS),
    "set_union": ("array", [], LISTS),
    "merge_object": ("object", {}, st.dictionaries(st.sampled_from("abcd"), SCALARS)),
    "add": ("string", "", st.text("aé", max_size=12)),
}
RULES = [
    {},
    {"maxItems": 3, "maxProperties": 2, "maxLength": 9},
    {"items": {"type": "number"}, "additionalProperties": {"type": "number"}},
    {"uniqueItems": True, "pattern": "^a*é*$"},
]


@given(st.data(), st.sampled_from(list(WRITES)), st.sampled_from(RULES), st.integers(20, 80))
def test_the_result_and_the_failure_are_those_of_checking_the_whole_each_time(
    data, reducer, rule, most_bytes
):
    kind, empty, writes = WRITES[reducer]
    field, news = (
        {"type": kind, "default": empty, "reducer": reducer} | rule,
        data.draw(st.lists(writes, max_size=8)),
    )
    limits = Limits(max_value_bytes=most_bytes)

    def checked(held, new):
        Meter(limits).check(whole := apply_write(held, (), new, reducer))
        if Checker(field).violations(whole):
            raise NodeFailure("invalid_state", "")
        return whole

    try:
        Meter(limits).check(expected := {"all": reduce(checked, news, empty)})
    except NodeFailure as failure:
        expected = failure.code
    steps = [node(f"n{at}", writes={"state.all": path(f"input.n{at}")}) for at in range(len(news))]
    inputs = {f"n{at}": new for at, new in enumerate(news)}
    document = canvas(
        [*steps, end(all=path("state.all"))],
        input=fields(**{name: {} for name in inputs}),
        state=state(all=field),
    )
    result = run(document, inputs, limits).result
    assert canonical(result.code if isinstance(result, Failed) else result.output) == canonical(expected)
