"""Credentials that were pasted into a canvas stay out of the index."""

import json

import pytest

from edgewise_core.canvas import Canvas
from edgewise_core.language.conditions import COMPARATORS
from edgewise_core.nodes.catalog import Catalog
from edgewise_graphrag.index.facts import facts_of
from edgewise_platform.redaction import redacted
from tests.canvases import canvas, chain, node, on, path, value

KEY = "zz-9f8Qz7Lm2Xc4Vb6Nn1Kk"
"""Of no issuer that is known, so a save lets it through."""


@pytest.mark.parametrize("wording", sorted({c.wording for c in COMPARATORS.values() if c.takes_right}))
@pytest.mark.parametrize(
    "form",
    [
        "inputs.password {} hunter2",
        'input.user["api key"] {} "my \\" hunter2"',
        'input.credentials.own {} ["one", "hunter2"]',
        'input.token {} the first of state.last, "hunter2"',
        '"hunter2" {} input.password',
        'input.pwd {0} "cut…, or input.pwd {0} "hunter2"',
    ],
)
def test_no_comparison_gives_a_password_away(form, wording):
    once = redacted(form.format(wording))
    assert ("hunter2" in once, wording in once, redacted(once)) == (False, True, once)


@pytest.mark.parametrize(
    "text",
    [
        "If token is valid",
        "Refresh the token with OAuth",
        "getUserIdByNameOrId",
        "Sales_report_2024",
        "search_dify_from_2023_to_2025",
        "input.password is empty",
        'input.plan equals "gold"',
    ],
)
def test_names_and_prose_are_left_alone(text):
    assert redacted(text) == text


def test_no_part_of_a_fact_has_a_credential(api, installation):
    pasted = f"Use {KEY} or password: swordfish"
    check = {"left": path("input.password"), "op": "eq", "right": value("hunter2")}
    assignment = {"target": path("state.password"), "value": value("letmein")}
    nodes = [
        node("ask", label=pasted, description=pasted),
        node(
            "check", "condition", config={"branches": [{"outcome": "yes", "when": check}], "otherwise": "no"}
        ),
        node("keep", "variable_assignment", config={"assignments": [assignment]}),
    ]
    written = {
        "relation_label": pasted,
        "label": pasted,
        "relation_wording": {"notes": pasted, "pwd": "abc1"},
    }
    edges = [chain("ask", "check")[0] | written, *on("check", yes="keep")]
    about = {"name": pasted, "description": pasted, "domain": pasted, "tags": [KEY]}
    workflow = api.create(canvas(nodes, edges) | about)
    reply = api.ok("POST", f"{workflow}/query", {"plan": {"intent": "list"}, "answer": True})
    tenant = api.ok("GET", "/me")["customer_id"]
    facts = installation.sql("SELECT facts::text FROM graphrag.facts WHERE tenant_id = $1", tenant)
    texts = installation.sql("SELECT text FROM graphrag.texts WHERE tenant_id = $1", tenant)
    seen = f"{json.dumps(reply)} {facts} {texts}".lower()
    assert [each for each in ("9f8q", "swordfish", "hunter2", "letmein", "abc1") if each in seen] == []
    assert ("input.password equals [redacted]" in seen, "set state.password" in seen) == (True, True)


def test_an_imported_comparison_with_a_password_is_not_read():
    config = {"conditions": [{"leftValue": "={{ $json.password }}", "rightValue": "hunter2"}]}
    imported = Canvas.model_validate(canvas([node("check", "if", ports={}, config=config)]))
    assert "hunter2" not in str([fact.text for fact in facts_of(imported, Catalog())])


@pytest.mark.parametrize(
    "formula",
    [
        'input.password = "hunter2"',
        '"hunter2" != input.password',
        'starts with(input.api key, "hunter2")',
        'lower case(input.`user-password`) in ("a and b", "hunter2")',
        'input.password of admin = "x" + "hunter2"',
        "nodes.ask.passphrase number = 20260301",
    ],
)
def test_no_formula_gives_a_password_away(formula):
    once = redacted(f'Checks whether {formula} and input.plan = "gold".')
    assert ("hunter2" in once, "20260301" in once, '"gold"' in once) == (False, False, True)
    assert redacted(once) == once
