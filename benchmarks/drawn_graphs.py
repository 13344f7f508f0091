"""Workflows that people drew, from a corpus.

`edges/*.jsonl` have a bare graph on each line: its `id`, `goal`, `edges` as pairs of ids, and `nodes` with
`id`, `type`, `label`, `description`, `inputs` and `outputs`. `dify/`, `n8n/` and `lemon/saved/` have real
files, with positions and references. `manifest.csv` says which graph was made from which file.
"""

import csv
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edgewise_authoring.formats.translating import translate_file
from edgewise_core.analysis.completion import complete
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Refusal

_FILES = {"dify files": "dify/*", "n8n files": "n8n/*", "LEMON files": "lemon/saved/*__*"}


@dataclass(frozen=True, slots=True)
class Drawn:
    source: str
    family: int
    """The same for a file and the graph that was made from it, which must stay on one side of a split."""
    canvas: Canvas


def read_corpus(corpus: Path) -> list[Drawn]:
    graphs = list(_graphs(corpus))
    bare = [
        Drawn(source, zlib.crc32(each["name"].encode()), Canvas.model_validate(each))
        for source, each in graphs
    ]
    return [*bare, *_files(corpus, {each["name"]: each for _, each in graphs})]


def without_edges(canvas: Canvas, at: str | None = None) -> Canvas:
    """Without those at one node, or without any. The bindings that were derived from them go too."""
    kept = [edge for edge in canvas.edges if at and at not in (edge.source, edge.target)]
    return complete(canvas.model_copy(update={"edges": kept}), Catalog())


def _graphs(corpus: Path) -> Iterator[tuple[str, JsonObject]]:
    for file in sorted(corpus.glob("edges/*.jsonl")):
        yield from ((file.stem, _as_canvas(json.loads(line))) for line in file.read_bytes().splitlines())


def _files(corpus: Path, graphs: dict[str, JsonObject]) -> Iterator[Drawn]:
    with (corpus / "manifest.csv").open(newline="") as manifest:
        graph_ids = {row["file"]: row["benchmark_id"] for row in csv.DictReader(manifest)}
    for source, pattern in _FILES.items():
        for file in sorted(corpus.glob(pattern)):
            # LEMON's files with one beginning are versions of one flowchart.
            family = graph_ids.get(file.relative_to(corpus).as_posix()) or file.name[:12]
            with suppress(Refusal):
                canvas = translate_file(file.read_bytes(), Limits())[1].canvas
                if source == "n8n files":
                    canvas = _laid_out(Canvas.model_validate(graphs[family]), canvas)
                if canvas.edges:
                    yield Drawn(source, zlib.crc32(family.encode()), complete(canvas, Catalog()))


def _laid_out(graph: Canvas, imported: Canvas) -> Canvas:
    """An import of n8n makes ports and bindings from the links, which would give the edges away."""
    bare = {node.label: node for node in graph.nodes}
    nodes = [
        own.model_copy(update={"position": node.position, "config": node.config})
        for node in imported.nodes
        if (own := bare.pop(node.label, None))
    ]
    return graph.model_copy(update={"nodes": [*nodes, *bare.values()]})


def _as_canvas(graph: JsonObject) -> JsonObject:
    """Types get a prefix, so that none is taken for a built-in of the same name."""
    nodes = [
        {name: node[name] for name in ("id", "label", "description")}
        | {"type": f"x.{node['type']}", "ports": {side: node[side] for side in ("inputs", "outputs")}}
        for node in graph["nodes"]
    ]
    edges = [{"source": source, "target": target} for source, target in graph["edges"]]
    return {"name": graph["id"], "description": graph["goal"], "nodes": nodes, "edges": edges}
