"""Graphs that people drew, as canvases of external nodes.

A .jsonl file has a graph on each line: its `id`, `goal`, `edges` as pairs of ids, and `nodes` with `id`,
`type`, `label`, `description`, `inputs` and `outputs`.
"""

import json
import random
from argparse import ArgumentTypeError
from pathlib import Path

from edgewise_core.values import JsonObject


def graph_files(given: str) -> list[Path]:
    """An argument that names a file or a folder."""
    if found := [Path(given)] if Path(given).is_file() else sorted(Path(given).glob("*.jsonl")):
        return found
    raise ArgumentTypeError(f"there is no .jsonl file in {given}")


def read_canvases(file: Path) -> list[JsonObject]:
    """Shuffled, in the same way every time."""
    canvases = [_as_canvas(json.loads(line)) for line in file.read_bytes().splitlines() if line]
    random.Random(0).shuffle(canvases)  # noqa: S311 - no secret
    return canvases


def without_edges_at(canvas: JsonObject, node_id: str) -> JsonObject:
    return canvas | {"edges": [edge for edge in canvas["edges"] if node_id not in edge.values()]}


def _as_canvas(graph: JsonObject) -> JsonObject:
    """Types get a prefix, so that none is taken for a built-in of the same name."""
    nodes = [
        {name: node[name] for name in ("id", "label", "description")}
        | {"type": f"x.{node['type']}", "ports": {side: node[side] for side in ("inputs", "outputs")}}
        for node in graph["nodes"]
    ]
    edges = [{"source": source, "target": target} for source, target in graph["edges"]]
    return {"name": graph["id"], "description": graph["goal"], "nodes": nodes, "edges": edges}
