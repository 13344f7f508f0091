import pytest

from tests.canvases import (
    ANALYZE,
    START,
    below,
    calculation,
    call,
    canvas,
    chain,
    clone,
    effect,
    end,
    fields,
    loan,
    node,
    on,
    path,
    state,
    value,
)
from tests.core.support import diagnostics

N = fields(n="number")
TEST = below("test", "input.n", 1)
MAY_END = TEST | {"config": TEST["config"] | {"may_end": True}}
LATE = node("late", "end", config={"outcome": "late"})
DIAMOND = on("test", yes="a", no="b") + chain("a", "done") + chain("b", "done")
FORK = chain("start", "a", "done") + chain("start", "b", "done")
NOTIFY = node("notify", "notify-status", inputs={"url": value("https://example.com")})


def writer(node_id, literal=1):
    return node(node_id, writes={"state.x": value(literal)})


def twice(node_id, operand):
    return calculation(node_id, "add", operand, operand)


ERRORS = [
    ("racing_writes", canvas([START, end("a", n=value(1)), end("b", n=value(2))], FORK[::2])),
    (
        "racing_writes",
        canvas([START, end("a"), end("b") | {"config": {"outcome": "no"}}], FORK[::2], outcomes=["ok", "no"]),
    ),
    (
        "racing_writes",
        canvas([START, writer("a"), writer("b", True), end(x=path("state.x"))], FORK, state=state(x={})),
    ),
    (
        "racing_writes",
        canvas([START, writer("a"), writer("b", 2)], FORK[::2], state=state(x={"scope": "conversation"})),
    ),
    ("no_steps", canvas([])),
    ("unknown_entry", canvas([node("a")], entry="b")),
    ("multiple_starts", canvas([START, node("again", "start")], [])),
    ("cycle", canvas([node("a")], chain("a", "a"))),
    ("cycle", canvas([START, node("a"), node("b")], chain("start", "a", "b", "a"))),
    ("cycle", canvas([START, TEST, end()], [*chain("start", "test"), *on("test", yes="done", no="test")])),
    ("edge_after_end", canvas([end(), end("again")])),
    ("edge_into_start", canvas([node("a"), START], entry="a")),
    ("edge_at_comment", canvas([START, node("note", "comment")])),
    ("unknown_outcome", canvas([node("a"), node("b")], on("a", maybe="b"))),
    ("missing_branch", canvas([TEST, end()], on("test", yes="done"))),
    ("incompatible_edge", canvas([NOTIFY, clone()])),
    (
        "join_not_stated",
        canvas(
            [START, node("a", "approve-workflow"), node("b", "approve-workflow"), end()],
            [*FORK[::2], *on("a", approved="done"), *on("b", approved="done")],
        ),
    ),
    ("external_node", canvas([node("a", "process", ports={})])),
    ("unknown_node_type", canvas([node("a", "proces")])),
    ("invalid_config", canvas([calculation("a", "plus", value(1), value(2))])),
    ("invalid_config", canvas([node("a", "condition", config={"branches": []})])),
    ("invalid_config", canvas([TEST | {"config": TEST["config"] | {"otherwise": "error"}}])),
    ("wrong_operand_count", canvas([calculation("a", "divide", value(1))])),
    ("not_a_container", canvas([node("a"), node("b", parent="a")], [])),
    ("unbound_input", canvas([ANALYZE])),
    ("unknown_input", canvas([node("a", inputs={"x": value(1)})])),
    ("unknown_workflow", canvas([call("a", "gone")])),
    ("invalid_schema", canvas([START], input={"type": "thing"})),
    ("invalid_schema", canvas([START], input={"type": "string"})),
    ("invalid_schema", canvas([START], input={"$ref": "https://example.invalid/schema"})),
    ("invalid_schema", canvas([START], input=fields(a={"pattern": r"(a)\1"}))),
    (
        "overlapping_writes",
        canvas([node("a", writes={"state.x": value({}), "state.x.k": value(1)})], state=state(x={})),
    ),
    ("invalid_default", canvas([START], state=state(x={"type": "number", "default": "1"}))),
    ("unknown_reducer", canvas([START], state=state(x={"reducer": "sum"}))),
    ("type_mismatch", canvas([START], state=state(x={"type": "string", "reducer": "append"}))),
    ("reserved_outcome", canvas([START], outcomes=["ok", "error"])),
    ("undeclared_outcome", canvas([node("a", "end", config={"outcome": "late"})])),
    ("missing_output", canvas([end()], output=fields(total="number"))),
    ("invalid_expression", canvas([end(x=path("n"))])),
    ("invalid_expression", canvas([end(x={"template": "{{ n }}"})])),
    ("invalid_expression", canvas([node("a", writes={"input.n": value(1)})])),
    ("misplaced_secret", canvas([end(x={"array": [{"secret": "KEY"}]})])),
    ("unknown_path", canvas([end(x=path("input.m"))], input=N)),
    ("unknown_path", canvas([end(x=path("input.n.digits"))], input=N)),
    ("unknown_path", canvas([end(x=path("nodes.ghost.result"))])),
    ("unknown_path", canvas([twice("a", value(1)), end(x=path("nodes.a.total"))])),
    ("unknown_path", canvas([end(x=path("context.item"))])),
    ("unknown_path", canvas([START], output_bindings={"x": path("context.user")})),
    ("unknown_path", canvas([writer("a")])),
    (
        "never_set",
        canvas(
            [twice("a", value(1)), end("fine"), end(x=path("nodes.a.result"))],
            on("a", ok="fine", error="done"),
        ),
    ),
    (
        "never_set",
        canvas(
            [twice("a", value(1)), end("sad"), end(x=path("nodes.a.error"))], on("a", ok="done", error="sad")
        ),
    ),
    ("unknown_path", canvas([node("a", writes={"state.x.b": value(1)})], state=state(x=fields(a="number")))),
    (
        "type_mismatch",
        canvas([writer("a", "one")], state=state(x={"items": {"type": "number"}, "reducer": "append"})),
    ),
    ("type_mismatch", canvas([twice("a", value(1)) | {"inputs": {"operands": value(["a", "b"])}}])),
    ("type_mismatch", canvas([end(n=value("c"))], output=fields(n={"enum": ["a", "b"]}))),
    ("type_mismatch", canvas([end(n=value(1)) | {"config": {"cast": {"n": "string"}}}], output=N)),
    ("never_set", canvas([end(x=path("state.x"))], state=state(x={}))),
    (
        "not_an_ancestor",
        canvas([START, twice("a", value(1)), twice("b", path("nodes.a.result")), end()], FORK),
    ),
    ("type_mismatch", canvas([twice("a", value("1"))])),
    ("type_mismatch", canvas([twice("a", path("input.s"))], input=fields(s="string"))),
    ("type_mismatch", canvas([writer("a", "one")], state=state(x={"type": "number"}))),
    ("type_mismatch", canvas([end(n=value("one"))], output=N)),
]
WARNINGS = [
    ("unreachable_node", canvas([START, node("lost")], [])),
    ("dead_end", canvas([START, node("a"), end()], chain("start", "a") + chain("start", "done"))),
    ("dead_end", canvas([MAY_END, LATE], on("test", yes="late"), outcomes=["late"])),
    (
        "branch_bypassed",
        canvas(
            [START, MAY_END, node("a"), end()], [*chain("start", "test"), *FORK[:2], *on("test", yes="done")]
        ),
    ),
    ("join_never_met", canvas([TEST, node("a"), node("b"), end() | {"join": "all"}], DIAMOND)),
    ("join_never_met", canvas([TEST, end() | {"join": "all"}], on("test", yes="done", no="done"))),
    ("missing_output", canvas([TEST, end("a", n=value(1)), end("b")], DIAMOND[:2], output=N)),
    ("may_be_missing", canvas([end(x=path("state.x.y"))], state=state(x=state(y={}) | {"default": {}}))),
    ("may_be_missing", canvas([end(x=path("input.o.n"))], input=fields(o=N | {"type": ["object", "null"]}))),
    ("overlapping_writes", canvas([end(x=value(1))], output_bindings={"x": value(2)})),
    ("duplicate_edge", canvas([START, end()], chain("start", "done") * 2)),
    (
        "may_be_missing",
        canvas([TEST, twice("a", value(1)), node("b"), end(x=path("nodes.a.result"))], DIAMOND),
    ),
    (
        "may_be_missing",
        canvas([TEST, writer("a"), node("b"), end(x=path("state.x"))], DIAMOND, state=state(x={})),
    ),
    ("may_be_missing", canvas([end(x=path("input.n"))], input=N | {"required": []})),
    ("type_mismatch", canvas([below("test", "input.n", "1"), node("a"), node("b"), end()], DIAMOND, input=N)),
]
SOUND = [
    canvas([START, end("a", n=value(1)), end("b", n=value(1), m=value(2))], FORK[::2]),
    canvas([START, writer("a"), writer("b"), end(x=path("state.x"))], FORK, state=state(x={})),
    canvas(
        [START, writer("a"), writer("b", 2), end("c", c=path("state.x")), end("d", d=path("state.x"))],
        [*chain("start", "a", "c"), *chain("start", "b", "d")],
        state=state(x={}),
    ),
    canvas([START], input=state(a={}, b={"default": 1}) | {"allOf": [{"required": ["a"]}]}),
    canvas([writer("a", 1)], state=state(x={"type": "number", "minimum": 5, "default": 5, "reducer": "add"})),
    canvas(
        [START, *(node(n, writes={f"state.x.{n}": value(1)}) for n in "ab"), end()], FORK, state=state(x={})
    ),
    loan(),
    canvas([START, node("note", "comment", config={"text": "why"})], []),
    canvas([MAY_END, end()], on("test", yes="done")),
    canvas([START, node("a"), node("b"), end() | {"join": "all"}], FORK),
    canvas([effect("ask"), node("shape", "llm-transformer"), node("check", "deployment-check")]),
    canvas([NOTIFY, clone()], [{"source": "notify", "target": "clone", "relation_type": "dependency"}]),
    canvas([NOTIFY, clone()], on("notify", error="clone")),
    canvas(
        [node("a"), node("b")],
        [*chain("a", "b"), {"source": "b", "target": "a", "relation_type": "parallel"}],
    ),
    canvas([node("a", "http_request", inputs={"url": {"secret": "URL"}})]),
    canvas([TEST, writer("a"), writer("b"), end(x=path("state.x"))], DIAMOND, state=state(x={})),
    canvas([START, writer("a"), writer("b"), end()], FORK, state=state(x={"reducer": "add"})),
    canvas([START, twice("a", value(1)), node("b"), end(x=path("nodes.a.result"))], FORK),
    canvas(
        [twice("a", value(1)), end("fine"), end(x=path("nodes.a.error.code"))],
        on("a", ok="fine", error="done"),
    ),
    canvas(
        [TEST, twice("a", value(1)), node("b"), end(x={"first": [path("nodes.a.result"), value(0)]})], DIAMOND
    ),
]


@pytest.mark.parametrize(("code", "document"), ERRORS, ids=[code for code, _ in ERRORS])
def test_errors(code, document):
    assert {(found.code, found.severity) for found in diagnostics(document)} == {(code, "error")}


@pytest.mark.parametrize(("code", "document"), WARNINGS, ids=[code for code, _ in WARNINGS])
def test_warnings(code, document):
    assert {(found.code, found.severity) for found in diagnostics(document)} == {(code, "warning")}


@pytest.mark.parametrize("document", SOUND)
def test_sound_canvases_have_no_findings(document):
    assert diagnostics(document) == []


def test_all_findings_come_at_once_each_with_a_place_and_a_remedy():
    document = loan()
    document["nodes"][1]["inputs"]["operands"]["array"][0] = path("input.det")
    document["edges"] = [
        *document["edges"][:3],
        {"id": "back", "source": "low", "outcome": "yes", "target": "ratio"},
    ]
    found = {each.code: each for each in diagnostics(document)}
    assert found.keys() == {"cycle", "missing_branch", "unknown_path", "unreachable_node"}
    assert found["cycle"].edge_id == "back"
    assert (found["unknown_path"].node_id, found["unknown_path"].field) == ("ratio", "inputs.operands")
    assert found["unknown_path"].remedy.startswith("Did you mean 'debt'?")


def test_recursion_is_found_through_other_workflows():
    ping, pong = canvas([call("next", "pong")]), canvas([call("next", "ping")])
    assert [found.code for found in diagnostics(canvas([call("a", "ping")]), ping=ping, pong=pong)] == [
        "recursive_sub_workflow"
    ]


def test_an_outcome_of_a_sub_workflow_that_leads_nowhere_is_pointed_out():
    child = canvas([end()], outcomes=["ok", "late"])
    [found] = diagnostics(canvas([call("a", "child"), end()], on("a", ok="done")), child=child)
    assert (found.code, "'late'" in found.message) == ("dead_end", True)


@pytest.mark.parametrize(
    ("name", "codes"), [("always", []), ("sometimes", ["may_be_missing"]), ("typo", ["unknown_path"])]
)
def test_reads_of_a_sub_workflow_are_checked_against_what_it_gives(name, codes):
    child = canvas(
        [TEST, end("a", always=value(1), sometimes=value(1)), end("b", always=value(2))], DIAMOND[:2]
    )
    found = diagnostics(canvas([call("inner", "child"), end(x=path(f"nodes.inner.{name}"))]), child=child)
    assert [each.code for each in found] == codes
