import json
from copy import deepcopy

import pytest

from tests.api.contract import GATEWAY
from tests.upgrade.changelog import unannounced
from tests.upgrade.compatibility import breaking_changes

GONE = object()
TEXT, NULL = {"type": "string"}, {"type": "null"}
RUNS = "paths|/workflows/{workflow_id}/runs"
SENT, REPLIED = "components|schemas|RunRequest", "components|schemas|Run"
SCHEMAS = "components|schemas"
EXTRA = {"name": "extra", "in": "query", "schema": TEXT}


def changed(address, change):
    """Today's contract with one part replaced, removed, or given to a function."""
    document = holder = deepcopy(GATEWAY)
    *parents, last = address.split("|")
    for key in parents:
        holder = holder[key]
    if change is GONE:
        del holder[last]
    else:
        holder[last] = change(holder.get(last)) if callable(change) else change
    return document


def plus(*items):
    return lambda listed: [*(listed or ()), *items]


def with_parameter(name, **schema):
    return lambda listed: [
        each | {"schema": each["schema"] | schema} if each["name"] == name else each for each in listed
    ]


BREAKING = {
    "a route goes": (f"{RUNS}|get", GONE, "GET /workflows/{workflow_id}/runs: is gone"),
    "a public route needs a key": ("paths|/health|get|security", [{"key": []}], "credentials"),
    "a parameter goes": (f"{RUNS}|get|parameters", lambda listed: listed[:-1], "query cursor: is gone"),
    "a required parameter comes": (
        f"{RUNS}|get|parameters",
        plus(EXTRA | {"required": True}),
        "now required",
    ),
    "a bound tightens": (f"{RUNS}|get|parameters", with_parameter("limit", maximum=10), "maximum is lower"),
    "a default changes": (f"{SENT}|properties|wait|default", False, "wait: has another default"),
    "a field of a body goes": (f"{SENT}|properties|wait", GONE, "RunRequest.wait: is gone"),
    "a field becomes required": (f"{SENT}|required", plus("inputs"), "inputs is now required"),
    "null is no longer taken": (f"{SENT}|properties|reference", TEXT, "no longer takes null"),
    "a pattern comes": (
        f"{SENT}|properties|reference",
        {"anyOf": [TEXT | {"pattern": "a"}, NULL]},
        "pattern",
    ),
    "an open object closes": (f"{SENT}|properties|inputs|additionalProperties", False, "no longer takes"),
    "a choice goes": (
        "paths|/workflows/{workflow_id}/export|get|parameters",
        with_parameter("format", enum=["json"]),
        "fewer values",
    ),
    "a kind of edit goes": (f"{SCHEMAS}|RemoveEdge|properties|op|const", "cut_edge", "RemoveEdge"),
    "a recursive schema changes": (f"{SCHEMAS}|FirstExpression|properties|first|minItems", 2, "minItems"),
    "a status goes": (f"{RUNS}|post|responses|202", GONE, "reply 202: is gone"),
    "a media type goes": (f"{RUNS}|get|responses|200|content", {}, "no longer application/json"),
    "a field of a reply goes": (f"{REPLIED}|properties|path", GONE, "Run.path: is gone"),
    "it may be missing": (f"{REPLIED}|required", [], "status may now be missing"),
    "it may be null": (f"{REPLIED}|properties|status", {"anyOf": [TEXT, NULL]}, "may now be null"),
    "its items change": (f"{REPLIED}|properties|path|items", {"type": "integer"}, "may now be integer"),
    "its format changes": (f"{REPLIED}|properties|id|format", GONE, "format has changed"),
    "an event changes": (f"{SCHEMAS}|RunEvent|properties|text", GONE, "RunEvent.text: is gone"),
}
HARMLESS = {
    "words change": (f"{RUNS}|get|description", "Lists them."),
    "a route is renamed": (f"{RUNS}|get|operationId", "runs"),
    "a route comes": ("paths|/news", {"get": {"responses": {}}}),
    "an optional parameter comes": (f"{RUNS}|get|parameters", plus(EXTRA)),
    "a bound loosens": (f"{RUNS}|get|parameters", with_parameter("limit", maximum=10**6)),
    "an optional field comes": (f"{SENT}|properties|priority", TEXT),
    "a field takes more": (
        f"{SENT}|properties|wait",
        {"anyOf": [{"type": "boolean"}, TEXT], "default": True},
    ),
    "a choice comes": (
        "paths|/workflows/{workflow_id}/export|get|parameters",
        with_parameter("format", enum=["json", "python", "bundle", "mermaid", "dmn", "csv", "xlsx", "svg"]),
    ),
    "a status comes": (f"{RUNS}|post|responses|200", {"description": "Replayed"}),
    "a reply gains a field": (f"{REPLIED}|properties|priority", TEXT),
    "a reply is never null": (f"{REPLIED}|properties|outcome", TEXT),
}


@pytest.mark.parametrize("case", BREAKING)
def test_a_breaking_change_is_named(case):
    address, change, words = BREAKING[case]
    assert words in "\n".join(breaking_changes(GATEWAY, changed(address, change)))


@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_change_passes(case):
    assert breaking_changes(GATEWAY, changed(*HARMLESS[case])) == []


def test_a_schema_or_a_part_of_a_path_may_get_another_name():
    text = json.dumps(GATEWAY).replace('/Run"', '/Execution"').replace('"Run":', '"Execution":')
    renamed = json.loads(
        text.replace("{chat_id}", "{talk_id}").replace('"name": "chat_id"', '"name": "talk_id"')
    )
    assert (renamed != GATEWAY, breaking_changes(GATEWAY, renamed)) == (True, [])


def test_a_break_is_excused_only_by_a_later_upgrade_step_that_names_it():
    changelog = """## Unreleased
- `Run.path`, `GET /old` and `edgewise run --fast` are gone. **Upgrade:** read `steps`, and send `wait`.
- `outcome` is gone.
## 0.1.0
- `status` is gone. **Upgrade:** do without.
"""
    excused = ["Run.path: is gone", "GET /old: is gone", "command edgewise run --fast: is gone"]
    others = ["Run.outcome: is gone", "Run: status may now be missing", "RunRequest.wait: is gone"]
    assert unannounced(excused + others, changelog, "0.1.0") == others
