"""Tables for tests."""

from tests.core.support import run

FIELDS = {
    "score": {"type": "integer"},
    "months": {"type": "integer"},
    "region": {"type": "string"},
    "born": {"type": "string", "format": "date"},
    "anything": {},
}
PRICES = {
    "a": (">= 700", "<= 36", "0.059"),
    "b": (">= 700", "> 36", "0.069"),
    "c": ("[600..700)", "-", "0.089"),
}


def grid(rules=PRICES, inputs=("score", "months"), outputs=("rate",), **settings):
    """A rule is its cells in a row. A column is a name, or its settings."""
    return {
        "inputs": [
            {"name": each.title(), "formula": f"input.{each}"} if isinstance(each, str) else each
            for each in inputs
        ],
        "outputs": [{"name": each} if isinstance(each, str) else each for each in outputs],
        "rules": [
            {"id": name, "when": list(cells[: len(inputs)]), "then": list(cells[len(inputs) :])}
            for name, cells in rules.items()
        ],
        **settings,
    }


def table_canvas(config):
    results = {each["name"]: {"path": f"nodes.price.{each['name']}"} for each in config["outputs"]}
    required = [name for name in FIELDS if name != "anything" and f"input.{name}" in str(config)]
    return {
        "name": "Pricing",
        "contract": {"input": {"type": "object", "properties": FIELDS, "required": required}},
        "nodes": [
            {"id": "start", "type": "start"},
            {"id": "price", "type": "decision_table", "config": config},
            {"id": "end", "type": "end", "inputs": results},
        ],
        "edges": [{"source": "start", "target": "price"}, {"source": "price", "target": "end"}],
    }


def decided(config, **inputs):
    return run(table_canvas(config), inputs).result
