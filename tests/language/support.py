from tests.canvases import START, canvas, end, fields
from tests.core.support import diagnostics, run

LOAN = fields(open="boolean", sum="number", due={"type": "string", "format": "date"})
SCHEMAS = {
    "amount": "number",
    "name": "string",
    "tier": {"type": "string", "enum": ["gold", "silver"]},
    "born": {"type": "string", "format": "date"},
    "at": {"type": "string", "format": "date-time"},
    "term": {"type": "string", "format": "duration"},
    "loans": {"type": "array", "items": LOAN},
    "years in business": "integer",
    "date of birth": "string",
    "loan-to-value": "number",
    "anything": {},
}
INPUTS = {
    "amount": 25000,
    "name": "Zoë",
    "tier": "gold",
    "born": "1980-02-29",
    "at": "2026-07-01T10:00:00+02:00",
    "term": "P1Y6M",
    "loans": [
        {"open": True, "sum": 0.1, "due": "2026-05-01"},
        {"open": False, "sum": 5, "due": "2026-01-01"},
        {"open": True, "sum": 0.2, "due": "2026-09-01"},
    ],
    "years in business": 4,
    "date of birth": "long ago",
    "loan-to-value": 0.8,
    "anything": {"text": "5", "none": None, "items": [{"a": 1}, {"b": 2}]},
}


def formula(source):
    return {"formula": source}


def giving(source, **more):
    declared = fields(**SCHEMAS)
    declared["properties"]["bonus"] = {"type": "number"}
    return canvas([START, end(result=formula(source))], input=declared) | more


def ending(source, **more):
    return run(giving(source, **more), INPUTS).result


def faults(source):
    return [found for found in diagnostics(giving(source)) if found.severity == "error"]
