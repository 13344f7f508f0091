"""DMN files mean what the standard says, or what Camunda means by them, and export as the same model."""

import pytest

from edgewise_authoring.formats.dmn.writing import export_dmn
from edgewise_authoring.formats.python.module import export_python
from edgewise_core.analysis.validation import validate
from edgewise_core.changes.editing.draft import Draft, EditError
from edgewise_core.changes.editing.operations import UpdateColumn
from edgewise_core.changes.editing.tables import TableDraft
from edgewise_core.values.wire import as_plain
from edgewise_platform.refusals import Invalid
from tests.core.support import flow
from tests.core.tables import grid, table_canvas
from tests.foresight.support import proof_of
from tests.formats.dmn import CAMUNDA, Model, decision, file, given, knowledge, literal, table
from tests.formats.support import in_engine, load, program_of


def both(content, *imported):
    """As imported, and after an export."""
    model = Model(content, *imported)
    return model, model.again()


def codes(model):
    return [(loss.node_id, loss.code) for loss in model.losses]


def test_values_keep_their_kinds_between_decisions_and_show_as_json():
    content = file(
        given("Start", "date"),
        decision("Parts", literal('{due: Start + @"P1M", span: [1..5], twice: function(n) n * 2}'), "Start"),
        decision("Uses", literal("[Parts.due.month, 3 in Parts.span, Parts.twice(4)]"), "Parts"),
        decision("Text", literal('"2026-01-01"')),
        decision("Still text", literal("Text instance of string"), "Text"),
    )
    for model in both(content):
        assert model.run({"Start": "2026-01-31"}) == {
            "Parts": {"due": "2026-02-28", "span": "[1..5]", "twice": "function(n)"},
            "Uses": [2, True, 8],
            "Text": "2026-01-01",
            "Still text": True,
        }


def test_an_error_is_null_and_is_listed_on_the_step_that_met_it():
    content = file(
        given("Count", "number"),
        knowledge("Share", ["n"], literal("1 / n")),
        decision("Each", literal("Share(Count)"), "Count", knows=["Share"]),
        decision("Broken", literal("1 +")),
        decision("Nothing", literal("sum([])")),
    )
    model = Model(content)
    assert codes(model) == [("Broken", "invalid_expression")]
    assert model.run({"Count": 4}) == {"Each": 0.25, "Broken": None, "Nothing": None}
    assert model.run({"Count": 0})["Each"] is None
    assert model.steps["Each"].errors == ('In the formula "1 / n", at character 3: 1 / 0 divides by zero.',)
    for inputs, error in (({"Count": "4"}, 'A number is needed, but this is "4".'), ({}, "has no value.")):
        assert model.run(inputs)["Each"] is None
        assert model.steps["Count"].errors[0].endswith(error)


def test_a_table_with_a_broken_cell_gives_no_answer_from_its_other_rules():
    model = Model(file(given("x"), decision("T", table(["x"], [("> >", "1"), ("-", "2")], "FIRST"), "x")))
    assert (model.run({"x": 1}), codes(model)) == ({"T": None}, [("T", "invalid_expression")])


TREE = """<itemDefinition name="tTree">
  <itemComponent name="on"><typeRef>date</typeRef></itemComponent>
  <itemComponent name="size"><typeRef>number</typeRef><allowedValues><text>[1..9]</text></allowedValues></itemComponent>
  <itemComponent name="parts" isCollection="true"><typeRef>tTree</typeRef>
    <typeConstraint><text>count(?) &lt; 2</text></typeConstraint></itemComponent>
</itemDefinition>"""  # noqa: E501


@pytest.mark.parametrize(
    ("parts", "year"),
    [([{"on": "2031-01-01", "size": 2}], 2031), ([{"on": "2031-01-01", "size": 10}], None), ([{}, {}], None)],
)
def test_a_type_is_checked_at_every_depth(parts, year):
    content = file(
        TREE, given("Tree", "tTree"), decision("Y", literal("Tree.parts[1].parts[1].on.year"), "Tree")
    )
    for model in both(content):
        assert model.run({"Tree": {"parts": [{"parts": parts}]}}) == {"Y": year}


def test_boxes_of_later_versions_survive_an_export_to_the_older_one():
    def box(tag, variable=None, **parts):
        inside = "".join(
            f"<{key.strip('_')}>{literal(text)}</{key.strip('_')}>" for key, text in parts.items()
        )
        return f"<{tag}{f' iteratorVariable={variable!r}' if variable else ''}>{inside}</{tag}>"

    content = file(
        decision("A", box("filter", in_="[{n: 1}, {n: 5}]", match="n > 2 // large")),
        decision("B", box("for", "i", in_="[1, 2, 3]", return_="i + count(partial)")),
        decision("C", box("conditional", if_='"yes"', then="1", else_="2")),
        decision("D", box("every", "i", in_="[1, 2]", satisfies="i > 0")),
    )
    for model in both(content):
        assert model.run() == {"A": [{"n": 5}], "B": [1, 3, 5], "C": None, "D": True}


LIBRARY = file(
    '<itemDefinition name="tSmall"><typeRef>number</typeRef>'
    "<allowedValues><text>&lt; 10</text></allowedValues></itemDefinition>",
    knowledge("Fact", ["n"], literal("if n > 1 then n * Fact(n - 1) else 1")),
    given("Base", "number"),
    decision("Double", literal("Base * 2"), "Base"),
    namespace="urn:library",
)
USER = file(
    '<import name="lib" namespace="urn:library" importType="https://www.omg.org/spec/DMN/20230324/MODEL/"/>',
    given("N", "lib.tSmall"),
    decision(
        "Sum", literal("lib.Fact(N) + lib.Double"), "N", "urn:library#Double", knows=["urn:library#Fact"]
    ),
    decision("Alone", literal("1")),
)


def test_an_imported_model_lends_its_types_functions_and_decisions():
    for model in both(USER, Model(LIBRARY)):
        assert model.run({"N": 4, "Base": 50}) == {"Sum": 124, "Alone": 1}
        assert model.run({"N": 10, "Base": 50}, ["Sum"]) == {"Sum": 101}


def test_what_needs_an_absent_model_stops():
    model = Model(USER)
    assert ("Sum", "unknown_import") in codes(model)
    assert (model.run({"N": 4}).code, model.run({}, ["Alone"])) == ("cannot_be_evaluated", {"Alone": 1})


SERVED = file(
    given("Age", "number"),
    decision("Band", table(["Age"], [("< 18", '"minor"'), (">= 18", '"adult"')]), "Age"),
    '<decisionService id="Ask" name="Ask"><outputDecision href="#Band"/>'
    '<inputData href="#Age"/></decisionService>',
    decision("Later", literal("Ask(Age + 10)"), "Age", knows=["Ask"]),
)


def test_a_service_that_a_decision_calls_follows_edits_of_its_table():
    model = Model(SERVED)
    next(node for node in model.canvas.nodes if node.id == "Band").config["rules"][1]["then"] = ['"grown"']
    for each in (model, model.again()):
        assert each.run({"Age": 10}) == {"Band": "minor", "Later": "grown"}
    assert model.again().run({"Age": 20}, service="Ask") == {"Band": "grown"}


def test_only_the_decisions_that_are_asked_for_are_evaluated():
    model = Model(SERVED)
    assert model.run({"Age": 10}, ["Band"]) == {"Band": "minor"}
    assert set(model.steps) == {"Age", "Band"}


def test_camundas_habits():
    dish = table(
        ["season", "", "date"],
        [
            ('"Fall"', "guests > 4 and guests < 9", '> date("2026-01-01")', '"Stew"', "2"),
            ("", "", "", '"Salad"', ""),
        ],
        "FIRST",
        outputs=["dish", "courses"],
    )
    dish = dish.replace('<input label="1"', '<input camunda:inputVariable="guests"')
    dish = dish.replace("<inputExpression><text>date<", '<inputExpression typeRef="date"><text>date<')
    drinks = table(["dish", "count"], [('"Stew"', "> 1", '"Ale"'), ("-", "-", '"Water"')], "COLLECT")
    content = file(decision("Menu", dish), decision("Drinks", drinks, "Menu"), more=CAMUNDA)
    for model in both(content):
        assert set(model.canvas.contract.input["properties"]) == {"season", "guests", "date", "count"}
        assert [node.type for node in model.canvas.nodes if node.id in ("Menu", "Drinks")] == [
            "decision_table"
        ] * 2
        assert model.run({"season": "Fall", "guests": 5, "date": "2026-10-01", "count": 2}) == {
            "Menu": {"dish": "Stew", "courses": 2},
            "Drinks": ["Ale", "Water"],
        }
        assert model.run() == {"Menu": {"dish": "Salad", "courses": None}, "Drinks": ["Water"]}


def test_in_camunda_a_cell_may_be_a_whole_condition():
    content = file(
        decision("D", table(["name"], [('contains(name, "a")', "1"), ("age > 3", "2")], "COLLECT"))
    )
    for model in both(content.replace("<definitions", f"<definitions {CAMUNDA}")):
        assert [model.run({"name": name, "age": 4})["D"] for name in ("Ada", "Bob")] == [[1, 2], [2]]


@pytest.mark.parametrize(
    ("logic", "language"),
    [
        ('<literalExpression expressionLanguage="groovy"><text>a + 1</text></literalExpression>', "groovy"),
        (table(["${order.total}"], [("-", "1")]), "JUEL"),
        (literal("order.getTotal()"), "Java"),
        (table(["1"], [("is blank(?)", "1")]), "the function 'is blank'"),
        (literal('function(n) external {java: {class: "java.lang.Math"}}'), "Java"),
        (f'<functionDefinition kind="Java">{literal("1")}</functionDefinition>', "Java"),
    ],
)
def test_another_language_stops_its_node(logic, language):
    model = Model(file(decision("D", logic), more=CAMUNDA))
    assert codes(model) == [("D", "foreign_language")]
    assert f"needs {language}" in model.run().message


@pytest.mark.parametrize(
    "version", ["http://www.omg.org/spec/DMN/20180521", "https://www.omg.org/spec/DMN/20211108"]
)
def test_signavio_reads_elements_by_their_own_names_and_its_extensions_stop(version):
    content = file(
        '<inputData id="age" name="age"><variable name="Age in years" typeRef="number"/></inputData>',
        decision("band", '<variable name="Band"/>' + table(["age"], [("< 18", "1"), (">= 18", "2")]), "age"),
        decision("fee", literal("band * 10"), "band"),
        decision("risk", table(["1"], [("not(notContainsAny(?, [1]))", "1")], "COLLECT")),
        decision("all", "<extensionElements><sigExt:MultiInstanceDecisionLogic/></extensionElements>"),
        version=f"{version}/MODEL/",
        more='xmlns:sigExt="http://www.signavio.com/schema/dmn/1.2/"',
    )
    model = Model(content)
    assert codes(model) == [("risk", "foreign_language"), ("all", "foreign_language")]
    assert model.run({"age": 30}, ["fee"]) == {"fee": 20}
    assert [model.run({}, [name]).code for name in ("risk", "all")] == ["cannot_be_evaluated"] * 2


def test_a_knowledge_model_calls_itself_for_each_month_of_a_mortgage():
    body = literal("if months = 0 then owed else Balance(owed - 2, months - 1)")
    balance = knowledge("Balance", ["owed", "months"], body)
    model = Model(
        file(given("n"), balance, decision("D", literal("Balance(5000, n)"), "n", knows=["Balance"]))
    )
    module = load(export_python(model.program()))
    assert model.run({"n": 1000}) == module.run({"n": 1000}) == {"D": 3000}
    assert "too deep" in model.run({"n": -1}).message
    with pytest.raises(module.Failure, match="too deep"):
        module.run({"n": -1})


def test_a_camunda_column_of_dates_reads_a_field_as_one():
    logic = table(["person.born"], [('< date("2000-01-01")', "1"), ('>= date("2000-01-01")', "2")])
    model = Model(
        file(
            decision("D", logic.replace("<inputExpression", '<inputExpression typeRef="date"')), more=CAMUNDA
        )
    )
    for each in (model, model.again()):
        assert each.run({"person": {"born": "1990-05-05"}}) == {"D": 1}


def test_the_oldest_version_names_types_as_xml_does():
    content = file(
        '<itemDefinition name="tWhen"><typeRef>feel:dateTime</typeRef></itemDefinition>',
        given("When", "own:tWhen"),
        decision("Hour", literal("When.hour"), "When"),
        version="http://www.omg.org/spec/DMN/20151101/dmn.xsd",
        more='xmlns:feel="http://www.omg.org/spec/FEEL/20140401" xmlns:own="urn:model"',
    )
    assert Model(content.encode("utf-16")).run({"When": "2026-01-01T09:00:00"}) == {"Hour": 9}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE definitions [<!ENTITY a "b">]>' + file(), "DOCTYPE"),
        (file("<decision>"), "line 1, column"),
        (file("<a>" * 200 + "</a>" * 200), "nested"),
        ("<html/>", "not a model in DMN"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(Invalid, match=cause):
        Model(content)


def test_an_edit_that_reads_a_name_that_is_not_bound_is_warned_of():
    document = Model(SERVED).canvas.model_dump()
    document["nodes"][1]["config"]["inputs"][0]["formula"] = "input.Age"
    assert [(each.node_id, each.code) for each in validate(flow(document))] == [("Band", "unknown_name")]


def test_a_column_that_another_decision_reads_is_not_renamed_under_it():
    fees = decision("Fees", table([], [("1", "2")], outputs=["base", "extra"]))
    draft = Draft(Model(file(fees, decision("Total", literal("Fees.base"), "Fees"))).canvas)
    operation = UpdateColumn(op="update_column", node_id="Fees", column="base", set={"name": "other"})
    with pytest.raises(EditError, match="Total may read 'base'"):
        TableDraft(draft, "Fees", 2).apply(operation)


def test_a_proof_does_not_take_two_functions_for_one():
    def version(body):
        share = knowledge("Share", ["n"], literal(body))
        return Model(file(given("x"), share, decision("D", literal("Share(x)"), "x", knows=["Share"])))

    old, new = (version(body).canvas.model_dump() for body in ("n", "if n = 73519 then 0 else n"))
    assert proof_of(old, new, explore=False).comparison.inputs == {"x": 73519}
    assert proof_of(old, old, explore=False).comparison.verdict == "same"


def test_the_python_export_keeps_kinds_and_services_too():
    assert load(export_python(Model(SERVED).program())).run({"Age": 10}) == {
        "Band": "minor",
        "Later": "adult",
    }


def test_odd_models_import_with_their_losses():
    model = Model(
        file(
            '<itemDefinition name="t"><typeRef>t</typeRef></itemDefinition>',
            decision("A", literal("B"), "B"),
            decision("B", literal("A"), "A", "Gone"),
            decision("C", ""),
            '<decision name="C"><literalExpression><text>2</text></literalExpression></decision>',
            given("x"),
        )
    )
    wanted = {"unknown_type", "cycle", "unknown_requirement", "renamed", "unknown_name", "invalid_expression"}
    assert {code for _, code in codes(model)} == wanted
    assert model.run() == {"A": None, "B": None, "C": None, "C2": 2}


def computing(properties, outputs=None, **formulas):
    inputs = {name: each if isinstance(each, dict) else {"formula": each} for name, each in formulas.items()}
    return {
        "contract": {"input": {"type": "object", "properties": properties}},
        "nodes": [
            {"id": "my-sums", "type": "compute", "inputs": inputs},
            {
                "id": "end",
                "type": "end",
                "inputs": outputs or {n: {"path": f"nodes.my-sums.{n}"} for n in inputs},
            },
        ],
        "edges": [{"source": "my-sums", "target": "end"}],
    }


LATE = {"a": (">= 700", "-", '"x"', "1"), "b": (">= 600", "> input.score / 100", '"y"', "2")}
DEFAULTS = [{"name": "why", "default": '"none"'}, {"name": "points", "default": "0"}]
SCORES = [{"score": score, "months": 12} for score in (500, 650, 750)]
DATE = {"type": "string", "format": "date"}


@pytest.mark.parametrize(
    ("canvas", "cases"),
    [
        (table_canvas(grid()), SCORES[1:]),
        (table_canvas(grid(LATE, outputs=("why", "points"), hit_policy="collect")), SCORES),
        (table_canvas(grid(LATE, outputs=DEFAULTS, hit_policy="rule_order")), SCORES),
        (table_canvas(grid(hit_policy="collect", aggregation="sum")), SCORES),
        (
            computing(
                {"price": {"type": "number", "default": 3}, "items": {"type": "array"}, "pay in": DATE},
                price="sum(input.items[price > input.price].price)",
                due='input.`pay in` + @"P1D"',
                pair={"object": {"price": {"value": 'a\\b\b"'}, "other": {"path": "input.price"}}},
            ),
            [{"items": items, "pay in": "2026-02-28"} for items in ([], [{"price": 2}, {"price": 7}])],
        ),
    ],
)
def test_a_workflow_that_was_made_here_gives_the_same_results_as_dmn(canvas, cases):
    program = program_of(canvas)
    model = Model(export_dmn(program.flow, "urn:model"))
    assert not model.losses
    for inputs in cases:
        assert model.run(inputs) == as_plain(in_engine(program, inputs).output)


@pytest.mark.parametrize(
    ("canvas", "cause"),
    [
        (computing({}, a={"template": "x"}), "Write it as a formula"),
        (computing({}, a="context.user"), "the path context.user at my-sums"),
        (computing({}, a="1") | {"numbers": "binary"}, "binary"),
        (
            {"nodes": [{"id": "ask", "type": "template", "config": {"source": "x"}}]},
            "a template node does at ask",
        ),
    ],
)
def test_what_dmn_cannot_say_is_refused(canvas, cause):
    with pytest.raises(Invalid, match=cause):
        export_dmn(program_of(canvas).flow, "urn:model")
