"""Values that the OpenAPI documents show as examples."""

from edgewise_core.values import JsonObject

TIME = "2026-03-01T09:30:00.000000Z"
CUSTOMER_ID = "019ca8a1-5c40-7a31-9d52-0b6f3c1e7a44"

AGE_CHECK: JsonObject = {
    "name": "Age check",
    "contract": {"input": {"type": "object", "properties": {"age": {"type": "number"}}, "required": ["age"]}},
    "nodes": [
        {"id": "start", "type": "start"},
        {
            "id": "adult",
            "type": "condition",
            "config": {
                "branches": [
                    {
                        "outcome": "yes",
                        "when": {"left": {"path": "input.age"}, "op": "gte", "right": {"value": 18}},
                    }
                ],
                "otherwise": "no",
            },
        },
        {"id": "admit", "type": "end", "inputs": {"result": {"value": "admit"}}},
        {"id": "refuse", "type": "end", "inputs": {"result": {"value": "refuse"}}},
    ],
    "edges": [
        {"source": "start", "target": "adult"},
        {"source": "adult", "outcome": "yes", "target": "admit"},
        {"source": "adult", "outcome": "no", "target": "refuse"},
    ],
}

REVIEW_NODES: list[JsonObject] = [
    {"id": "clone", "type": "clone-repo", "label": "Clone", "inputs": {"repo": {"path": "input.repo"}}},
    {"id": "analyze", "type": "analyze-code", "label": "Analyze"},
]

REVIEW_RELATION: JsonObject = {
    "relation_type": "data-flow",
    "relation_label": "Clone outputs path → Analyze requires path",
    "relation_wording": {
        "verb": "outputs",
        "source_output": "path (string): Folder that the repository was cloned into",
        "target_input": "path (string, required): Folder to analyze",
        "connection_type": "direct-map",
        "confidence": 0.98,
    },
}

VERSION_INFO: JsonObject = {
    "version_number": 2,
    "created_at": TIME,
    "created_by": "analyst",
    "written_by": "analyst",
    "key_id": None,
    "change_reason": "Analyze every clone",
    "change_type": "auto_reasoned",
    "reasoner_confidence": 0.98,
}
