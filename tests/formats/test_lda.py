import json

import pytest

from edgewise_authoring.formats.lda import LDA
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values.limits import Limits
from tests.canvases import fields, state
from tests.core.support import diagnostics
from tests.formats.support import in_engine, program_of
from tests.outside import Reply
from tests.runs.support import answer

END = "__end__"
ECHO = {
    "name": "echo",
    "start": "stop",
    "input_schema": fields(it={}),
    "output": [{"target": "it", "path": "input.it"}],
    "steps": {"stop": {"end": {}}},
}


def store(target, **source):
    """A step that puts a value into the state, by way of a subgraph."""
    bindings = {"input": [{"target": "it", **source}], "output": [{"source": "it", "target": target}]}
    return {"subgraph": {"workflow": {"name": "echo"}, **bindings}}


def draft(steps, routes, **more):
    return {"name": "flow", "start": next(iter(steps)), "steps": steps, "routes": routes, **more}


def giving(**declared):
    return {"state_schema": state(**declared), "output_schema": state(**{name: {} for name in declared})}


def translated(document):
    assert LDA.recognises(document)
    return LDA.translate(document, Limits())


def result(document, perform=None, **inputs):
    top, echo = (translated(each).canvas.model_dump() for each in (document, ECHO))
    return in_engine(program_of(top, echo=echo), inputs, perform)


@pytest.mark.parametrize(
    ("reducer", "first", "second", "gives"),
    [
        ("wf.std.replace", 1, 2, 2),
        ("wf.std.append", 1, [2, 3], [1, 2, 3]),
        ({"name": "wf.std.merge_object"}, {"a": 1, "b": 1}, {"b": 2}, {"a": 1, "b": 2}),
        ({"ref": "wf.std.add"}, "a", "b", "ab"),
        ("wf.std.set_union", [1, 1], [2, 1], [1, 2]),
        ("wf.std.max", 3, 2, 3),
    ],
)
def test_reducers(reducer, first, second, gives):
    steps = {
        "one": store("state.x", value=first),
        "two": store({"root": "state", "parts": ["x"]}, value=second),
    }
    document = draft(steps, {"one": {"ok": "two"}, "two": {"ok": END}}, **giving(x={"reducer": reducer}))
    assert result(document).output == {"x": gives}


def test_inputs_overlay_the_defaults_and_are_not_reduced_into_them():
    declared = giving(total={"default": 10, "reducer": "wf.std.add"}, note={"type": "string"})
    steps = {"add": store("state.total", value=1)}
    document = draft(
        steps, {"add": {"ok": END}}, input_schema=state(total={}, note={"type": "string"}), **declared
    )
    assert result(document).output == {"total": 11, "note": None}
    assert result(document, total=1, note="n").output == {"total": 2, "note": "n"}
    assert [loss.message for loss in translated(document).losses] == [
        "The output note is null where it would be left out."
    ]


def test_when_choose_and_match_lead_to_outcomes():
    is_big = {"op": "ge", "left": {"path": 'input."a.b"'}, "right": {"value": 10}}
    steps = {
        "given": {"when": {"if": {"op": "exists", "path": "input.'a.b'"}, "then": "size"}},
        "size": {
            "choose": {
                "clauses": [{"if": {"op": "and", "args": [is_big]}, "then": "big"}],
                "default": "which",
            }
        },
        "which": {"match": {"value": 'input."a.b"', "cases": [{"equals": 1, "then": "meet"}]}},
        "meet": {"join": {}},
        "big": {"end": {"outcome": "big"}},
        "one": {"end": {"outcome": "one"}},
    }
    document = draft(steps, {"meet": {"done": "one"}}, outcomes=["ok", "big", "one"])
    endings = [result(document, **inputs).outcome for inputs in ({}, {"a.b": 10}, {"a.b": 1}, {"a.b": 2})]
    assert endings == ["ok", "big", "one", "ok"]


@pytest.mark.parametrize("body_ends_at", ["cells", END])
def test_nested_foreach_with_a_composite_input(body_ends_at):
    paths = ("context.cell", "context.loop_index", "context.foreach.rows.index")
    cell = {"kind": "array", "items": [{"kind": "path", "path": each} for each in paths]}
    steps = {
        "rows": {
            "foreach": {
                "over": "input.rows",
                "as": "row",
                "mode": "concurrent",
                "concurrent": {"max_active": 2},
            }
        },
        "cells": {"foreach": {"over": "context.row", "as": "cell"}},
        "keep": store("state.all", expression={"kind": "object", "fields": {"at": cell}}),
    }
    routes = {
        "rows": {"loop": "cells", "done": END},
        "cells": {"loop": "keep", "done": "rows"},
        "keep": {"ok": body_ends_at},
    }
    document = draft(steps, routes, **giving(all={"default": [], "reducer": "wf.std.append"}))
    assert [each["at"] for each in result(document, rows=[["a", "b"], ["c"]]).output["all"]] == [
        ["a", 0, 0],
        ["b", 1, 0],
        ["c", 0, 1],
    ]


def test_items_that_fail_are_collected_and_choose_the_route():
    steps = {
        "each": {
            "foreach": {"over": "input.all", "item_error": {"action": "collect", "collect_to": "state.bad"}}
        },
        "keep": store("state.sum", path="context.loop_item.n"),
        "partly": {"end": {"outcome": "partly"}},
    }
    routes = {
        "each": {"loop": "keep", "done": END, "completed_with_errors": "partly"},
        "keep": {"ok": "each"},
    }
    declared = giving(sum={"default": 0, "reducer": "wf.std.add"}, bad={"default": []})
    document = draft(steps, routes, outcomes=["ok", "partly"], **declared)
    assert result(document, all=[{"n": 1}]).outcome == "ok"
    ended = result(document, all=[{"n": 1}, {}, {"n": 2}])
    assert (ended.outcome, ended.output["sum"], [each["index"] for each in ended.output["bad"]]) == (
        "partly",
        3,
        [1],
    )


def test_an_interrupt_that_approves_or_rejects_is_an_approval():
    steps = {
        "ask": {"interrupt": {"kind": "review", "outcomes": ["approved", "rejected"]}},
        "no": {"end": {"outcome": "no"}},
    }
    document = draft(steps, {"ask": {"approved": END, "rejected": "no"}}, outcomes=["ok", "no"])
    assert result(document, lambda *_: Finished({}, "rejected")).outcome == "no"


def test_a_cycle_is_a_loss():
    document = draft({"a": {"join": {}}, "b": {"join": {}}}, {"a": {"done": "b"}, "b": {"done": "a"}})
    assert [(loss.node_id, loss.code) for loss in translated(document).losses] == [("b", "cycle")]


def test_a_start_that_is_no_step_is_an_error():
    canvas = translated(draft({"a": {"end": {}}}, {}, start="A")).canvas
    assert "unknown_entry" in [each.code for each in diagnostics(canvas.model_dump())]


def test_a_plan_runs_once_its_capability_is_an_activity_and_waits_at_its_interrupt(api, outside):
    form = {"type": "object", "properties": {"note": {"type": "string"}}, "required": ["note"]}
    nodes = [
        {
            "id": "up",
            "type": "node",
            "node": "demo.upper",
            "in_map": {"state.text": "text"},
            "out_map": {"text": "state.text"},
        },
        {
            "id": "ask",
            "type": "interrupt",
            "kind": "review",
            "outcomes": ["keep", "drop"],
            "request": [{"target": "shown.text", "path": "state.text"}],
            "resume": [{"source": "note", "target": "state.note"}],
            "resume_schema": form,
        },
        {"id": "dropped", "type": "end", "outcome": "dropped"},
    ]
    routes = [("up", "ok", "ask"), ("ask", "keep", END), ("ask", "drop", "dropped")]
    edges = [{"from": source, "outcome": outcome, "to": target} for source, outcome, target in routes]
    plan = {"name": "shout", "start": "up", "outcomes": ["ok", "dropped"], "nodes": nodes, "edges": edges}
    imported = api.ok(
        "POST", "/imports", plan | {"input_schema": fields(text="string")} | giving(text={}, note={})
    )
    assert (imported["format"], imported["id"]) == ("lda-wf", "shout")
    assert [(each["node_id"], each["code"]) for each in imported["diagnostics"]] == [
        ("up", "unknown_node_type")
    ]

    text = {"text": {"type": "string"}}
    api.ok(
        "PUT",
        "/catalog/activities/demo.upper",
        {"inputs": text, "outputs": text, "endpoint": {"url": f"{outside.url}/up"}},
    )
    outside.script("/up", Reply(body={"text": "HI"}))
    run = api.await_run(api.run("/workflows/shout", {"text": "hi"}), "waiting")
    [wait] = run["waiting"]
    assert wait["details"] == {"shown": {"text": "HI"}}
    ended = answer(api, wait, "submitted", values={"note": "Too loud", "outcome": "drop"}, wait=True)
    assert (ended["outcome"], ended["output"]) == ("dropped", {"text": "HI", "note": "Too loud"})


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"use": "a", "join": {}}, "exactly one of"),
        ({"foreach": {"over": "input..x"}}, "/steps/s/foreach/over"),
        ({"use": "a", "output": [{"source": "x", "target": "input.x"}]}, "only a field of the state"),
        (
            {"use": "a", "input": [{"target": "x", "value": 1}, {"target": "x.y", "value": 2}]},
            "binds x.y twice",
        ),
    ],
)
def test_a_step_that_cannot_be_read_is_refused_with_the_cause(api, step, cause):
    assert cause in json.dumps(api.refused(422, "invalid_file", "POST", "/imports", draft({"s": step}, {})))


@pytest.mark.parametrize("which", ["input_schema", "output_schema"])
def test_a_subgraph_steps_own_schemas_are_checked(which):
    step = store("state.x", path="input.n")
    step["subgraph"][which] = fields(it={"type": "number", "maximum": 5})
    document = draft({"keep": step}, {"keep": {"ok": END}}, **giving(x={}))
    assert result(document, n=5).output == {"x": 5}
    assert result(document, n=6).code == "invalid_state"


def test_an_interrupts_request_is_checked_before_anyone_is_asked():
    request = {"request": [{"target": "n", "path": "input.n"}], "request_schema": fields(n={"minimum": 0})}
    document = draft({"ask": {"interrupt": request}}, {"ask": {"submitted": END}})
    assert result(document, lambda *_: Finished({}, "submitted"), n=1).outcome == "ok"
    assert result(document, n=-1).code == "invalid_state"


def test_concurrent_items_that_replace_one_field_make_a_draft():
    steps = {
        "each": {"foreach": {"over": "input.all", "mode": "concurrent"}},
        "keep": store("state.last", path="context.loop_item"),
    }
    document = draft(
        steps, {"each": {"loop": "keep", "done": END}, "keep": {"ok": "each"}}, **giving(last={})
    )
    top, echo = (translated(each).canvas.model_dump() for each in (document, ECHO))
    assert [each.code for each in diagnostics(top, echo=echo) if each.severity == "error"] == [
        "racing_writes"
    ]


def test_a_subgraph_runs_the_version_that_it_names(api):
    def imported(document):
        return api.ok("POST", "/imports", json.dumps(document).encode())

    def calling(workflow):
        call = {"subgraph": {"workflow": workflow, "output": [{"source": "it", "target": "state.x"}]}}
        return imported(draft({"call": call}, {"call": {"ok": END}}, **giving(x={})))

    for version in (1, 2):
        plan = {"start": "stop", "input_schema": {}, "output": [{"target": "it", "value": version}]}
        imported({"id": "rate", "version": version, "plan": plan | {"steps": ECHO["steps"]}})
    for workflow, rate in (("workflow.rate.v1", 1), ("workflow.rate.v2", 2), ({"name": "rate"}, 2)):
        assert api.run(f"/workflows/{calling(workflow)['id']}")["output"] == {"x": rate}
    assert "unknown_sub_workflow" in [loss["code"] for loss in calling("workflow.rate.v3")["losses"]]
