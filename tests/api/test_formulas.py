"""What surrounds a run sees into formulas: the picker, wording, trials, dry runs and imports."""

import pytest

from edgewise_authoring.pasted.recognising import pasted_in
from edgewise_core.analysis.readers import shapes_needed
from tests.canvases import START, canvas, chain, end, fields, node, path, post, value
from tests.core.support import diagnostics, flow

KEY = "sk-" + "9f8Qz7Lm2Xc4Vb6Nn1Kk"
DATE = {"type": "string", "format": "date"}


def formula(text):
    return {"formula": text}


def compute(node_id, **formulas):
    return node(node_id, "compute", inputs={name: formula(text) for name, text in formulas.items()})


def in_line(*nodes, **contract):
    return {
        "contract": contract,
        "nodes": [START, *nodes],
        "edges": chain("start", *(n["id"] for n in nodes)),
    }


def test_the_picker_spells_each_path_for_a_formula_and_knows_computed_types(api):
    loans = {"type": "array", "items": fields(due=DATE)}
    declared = fields(**{"net pay": "number", "in-laws": "integer", "loans": loans})
    work = compute("work", share="input.net pay / 2", first='{on: input.loans[1].due + @"P1D"}')
    workflow = api.create(in_line(work, end(), input=declared))
    entries = api.ok("GET", f"{workflow}/contract?node_id=done")["readable_sources"]
    schemas = {entry["formula"]: entry["schema"] for entry in entries}
    assert (schemas["nodes.work.share"], schemas["nodes.work.first.on"]) == ({"type": "number"}, DATE)

    offered = [entry for entry in entries if entry["origin"] != "runtime_context"]
    both = {f"{key} {n}": {key: each[key]} for n, each in enumerate(offered) for key in ("path", "formula")}
    api.ok("PUT", workflow, in_line(work, end(**both), input=declared))
    inputs = {"net pay": 5, "in-laws": 2, "loans": [{"due": "2026-02-28"}, {"due": "2027-01-01"}]}
    output = api.run(workflow, inputs)["output"]
    assert len(offered) == 8
    assert all(output[f"path {n}"] == output[f"formula {n}"] for n in range(8))


def test_a_computed_output_is_bound_and_worded_by_its_type():
    def asked(prompt):
        steps = compute("work", prompt=prompt), node("ask", "llm-inference"), compute("n", size="1")
        return flow(in_line(*steps, input=fields(prompt="string"))).canvas

    assert asked("1 + 1").nodes[2].inputs["prompt"].path == "input.prompt"
    texts = asked('"a" + "b"')
    assert texts.nodes[2].inputs["prompt"].path == "nodes.work.prompt"
    assert texts.edges[1].relation_wording.source_output == "prompt (string)"
    sums = flow(in_line(compute("a", x="1"), compute("b", y="nodes.a.x + 1"))).canvas
    assert sums.edges[1].relation_label == "a outputs x → b computes y"


def test_a_formula_among_other_conditions_is_worded_in_brackets():
    when = {"all": [formula("true or false"), formula("false")]}
    choice = node("c", "condition", config={"branches": [{"outcome": "yes", "when": when}]})
    assert flow(in_line(choice)).nodes["c"].summary == "Checks whether ((true or false) and (false))."


def test_a_formula_is_tried_on_what_the_outline_says_it_reads(api):
    age = compute(
        "age",
        years="years and months duration(input.born, today()).years",
        next="input.born.year + nodes.base.n",
    )
    workflow = api.create(in_line(compute("base", n="1"), age, input=fields(born=DATE)))
    outline = api.ok("GET", f"{workflow}/outline")["nodes"]
    assert outline["base"]["summary"] == "n = 1"
    values = {"input.born": "1980-02-29", "context.started_at": "2026-02-28T10:00:00Z", "nodes.base.n": 1}
    assert outline["age"]["reads"] == list(values)
    trial = api.ok("POST", "/trials", {"node": age, "values": values, "types": {"input.born": DATE}})
    assert trial["outputs"] == {"years": 45, "next": 1981}


def test_a_dry_run_makes_up_what_formulas_read(api):
    steps = (
        post("call", "http://127.0.0.1:9/never"),
        node("pick", "compute", inputs={"score": path("nodes.call.body.score")}),
        end(total=formula("nodes.pick.score * 2 + get or else(nodes.call.body.bonus, 0) * 3")),
    )
    workflow = api.create(in_line(*steps, output_bindings={"rate": formula("nodes.call.body.rate / 4")}))
    run = api.ok("POST", f"{workflow}/runs", {"dry_run": True})
    assert run["output"] == {"total": 5, "rate": 0.25}, run["error"]


def test_a_transformer_is_asked_for_the_fields_that_formulas_read():
    reader = compute("use", net="nodes.t.output.gross * 0.8", name="nodes.t.output.a + nodes.t.output.b")
    shaped = flow(in_line(node("t", "llm-transformer", inputs={"data": value(1)}), reader))
    assert list(shapes_needed(shaped, "t")) == [
        {"type": "object", "properties": {name: schema}, "required": [name]}
        for name, schema in (("gross", {"type": "number"}), ("a", {}), ("b", {}))
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("input.password = input.password2", []),
        ("input.token = nodes.node_1712345678901x9.token", []),
        ('input.password = "Summer2024!"', ["Summer2024!"]),
        (f'"Bearer " + "{KEY}"', [KEY]),
        (f"1 // {KEY}", [KEY]),
        (KEY, [KEY]),
    ],
)
def test_a_formula_has_credentials_in_its_texts_and_not_in_its_names(text, found):
    assert [each.value for each in pasted_in({"when": formula(text)})] == found


@pytest.mark.parametrize(
    ("text", "is_whole"), [(f'"{KEY}"', True), (f'"{KEY}" + context.user', False), (KEY, False)]
)
def test_an_import_lifts_a_credential_from_a_formula_and_never_sends_a_wrong_one(api, text, is_whole):
    call = post("call", "http://127.0.0.1:9/never", inputs={"bearer_token": formula(text)})
    imported = api.ok("POST", "/imports", canvas([call]))
    assert KEY not in str(imported)
    assert ("secret" in imported["canvas"]["nodes"][0]["inputs"]["bearer_token"]) == is_whole
    errors = [each["code"] for each in imported["diagnostics"] if each["severity"] == "error"]
    assert errors == ([] if is_whole else ["invalid_expression"])


def test_renaming_a_computed_output_rewrites_its_readers(api):
    reader = end(twice=formula("nodes.work.a * 2 + nodes.work.b"), plain=path("nodes.work.a"))
    workflow = api.create(in_line(compute("work", a="5", b="1"), reader))
    rename = {"op": "rename_output", "node_id": "work", "name": "a", "new_name": "fees & tax"}
    for wrong in ({"new_name": "b"}, {"name": "c"}, {"node_id": "done", "name": "plain"}):
        api.refused(422, "invalid_edit", "POST", f"{workflow}/edits", {"operations": [rename | wrong]})
    nodes = api.ok("POST", f"{workflow}/edits", {"operations": [rename]})["canvas"]["nodes"]
    assert list(nodes[1]["inputs"]) == ["fees & tax", "b"]
    assert api.run(workflow, {})["output"] == {"twice": 11, "plain": 5}


@pytest.mark.parametrize("text", ["a + 1", "nodes.work.a + 1"])
def test_a_node_that_reads_its_own_result_is_told_what_to_do(text):
    (found,) = diagnostics(in_line(compute("work", a="5", b=text), end()))
    assert "Read this one in a later node." in found.remedy
