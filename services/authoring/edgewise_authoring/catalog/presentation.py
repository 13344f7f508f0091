"""How an editor should show each node type, so that no client keeps its own list of them."""

from functools import cache

from edgewise.models.catalog import Comparator, Reducer, Vocabulary
from edgewise_authoring.catalog.functions import functions
from edgewise_core.language.conditions import COMPARATORS
from edgewise_core.language.reducers import REDUCER_TYPES, REDUCERS
from edgewise_core.nodes.activities import ACTIVITIES
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.values import JsonObject

# By category, the icon of each type. A type that is not here gets a plain one.
_ICONS = {
    "Flow": {
        "start": "play",
        "trigger": "bolt",
        "condition": "branch",
        "pause": "person",
        "iteration": "repeat",
        "loop": "cycle",
        "exit": "exit",
        "sub_workflow": "workflow",
        "answer": "speech",
        "end": "flag",
        "process": "box",
        "comment": "note",
    },
    "Data": {
        "decision_table": "table",
        "compute": "function",
        "calculation": "calculator",
        "template": "text",
        "code": "code",
        "variable_aggregator": "merge",
        "variable_assignment": "variable",
        "list_operator": "filter",
        "file_to_url": "link",
        "document_extractor": "document",
    },
    "Models": {
        "llm": "sparkles",
        "agent": "robot",
        "knowledge_retrieval": "book",
        "question_classifier": "tags",
        "decision": "scales",
        "parameter_extractor": "scan",
        "media_generation": "picture",
    },
    "DMN": {"dmn_input": "variable", "dmn_decision": "scales", "dmn_knowledge": "book", "dmn_service": "box"},
    "Calls": {"http_request": "globe", "web_page": "document", "clock": "cycle", "tool": "wrench"},
}
_LOOKS = {name: (category, icon) for category, icons in _ICONS.items() for name, icon in icons.items()}
_PLACEMENTS = {"entry": "top", "end": "top", "exit": "container"}

# By a setting's name, or by type and name: what to add to its schema.
_HINTS: dict[str, JsonObject] = {
    "code.source": {
        "x-editor": "code",
        "examples": ['def main(inputs):\n    return {"result": inputs}\n'],
    },
    "code.outputs": {"x-editor": "types"},
    "template.source": {"x-editor": "code", "examples": ["Hello, {{ name }}."]},
    "dmn": {"x-editor": "json", "title": "DMN name and type", "examples": [{"name": "Decision"}]},
    "logic": {"x-editor": "logic"},
    "comment.text": {"x-editor": "text"},
    "end.outcome": {"x-editor": "workflow_outcome"},
    "workflow_id": {"x-editor": "workflow", "title": "Workflow"},
    "knowledge_base_ids": {"x-editor": "knowledge_base", "title": "Knowledge bases"},
    "model": {"x-editor": "model"},
    "activity": {"x-editor": "effect_type"},
    "settings": {"x-editor": "effect_settings"},
    "op": {"x-editor": "comparator", "title": "Test"},
    "target": {"x-sources": "state_targets"},
    **{name: {"x-editor": "outcome"} for name in ("outcome", "otherwise", "fallback")},
    "form": {"x-editor": "schema"},
    "llm.json_schema": {"x-editor": "schema", "title": "Shape of the reply"},
    **{name: {"x-sources": "round_sources", "x-moment": "round_end"} for name in ("collect", "until")},
    "while": {"x-moment": "round_start"},
    **{
        name: {"x-advanced": True}
        for name in (
            *("extra", "top_p", "seed", "max_answers", "stop", "stream", "may_end", "cast"),
            *("count_booleans", "trim_blocks", "runtime", "arguments", "follow_redirects", "notify_url"),
            *("accept_status", "max_tokens", "json_schema", "ignore_case", "on_missing", "check_reply"),
        )
    },
}
_RIGHT_SIDES = {"between": "range", "date_between": "range", "in": "list"}

VOCABULARY = Vocabulary(
    comparators=[
        Comparator(
            op=op,
            wording=each.wording,
            left_types=each.left_types,
            right=_RIGHT_SIDES.get(op, "value") if each.takes_right else None,
        )
        for op, each in COMPARATORS.items()
    ],
    reducers=[Reducer(name=name, types=REDUCER_TYPES.get(name)) for name in REDUCERS],
    functions=functions(),
)


def category_and_icon(node_type: NodeType) -> tuple[str, str]:
    if operation := operation_of(node_type):
        return operation.api.name, "globe"
    is_built_in = node_type is BUILT_IN_TYPES.get(node_type.name)
    if not is_built_in or node_type in ACTIVITIES:
        return "Activities", "plug"
    return _LOOKS.get(node_type.name) or (("Calls", "plug") if node_type.is_effect else ("Data", "box"))


def placement(node_type: NodeType) -> str:
    return _PLACEMENTS.get(node_type.kind, "anywhere")


def form_schema(node_type: NodeType) -> JsonObject:
    return _form_schema(node_type.config, node_type.name if node_type.name in BUILT_IN_TYPES else "")


@cache
def _form_schema(config: type[Config], type_name: str) -> JsonObject:
    schema = config.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        for name, setting in part.get("properties", {}).items():
            setting.update(_HINTS.get(f"{type_name}.{name}") or _HINTS.get(name, {}))
    return schema
