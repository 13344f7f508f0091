"""A canvas, or the difference between two, as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from fastapi import Response

from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.changes.diff import CanvasDiff, following_renames
from edgewise_core.nodes.catalog import Catalog

_MEDIA_TYPE = "text/plain"
MERMAID_CONTENT = {_MEDIA_TYPE: {"schema": {"type": "string", "description": "A Mermaid flowchart"}}}

_SHAPES = {"entry": "([{}])", "end": "([{}])", "exit": "([{}])", "call": "[[{}]]", "note": ">{}]"}
_COLOURS = {
    "added": ("#d3f9d8", "#2b8a3e"),
    "removed": ("#ffe3e3", "#c92a2a"),
    "modified": ("#fff3bf", "#e67700"),
}
_DEEPEST = 16


def mermaid_response(text: str) -> Response:
    return Response(text, media_type=_MEDIA_TYPE, headers={"X-Content-Type-Options": "nosniff"})


def draw(canvas: Canvas) -> str:
    return _flowchart(canvas.nodes, [(edge, None) for edge in canvas.edges], {})


def draw_diff(old: Canvas, new: Canvas, changes: CanvasDiff) -> str:
    """The new canvas with what was removed: green is added, red removed and amber changed."""
    old = following_renames(old, new)[0]
    states = {node.id: "modified" for node in changes.nodes.renamed}
    states |= {node.id: state for state in _COLOURS for node in getattr(changes.nodes, state)}
    edge_states = {
        edge.id: state for state in ("added", "modified") for edge in getattr(changes.edges, state)
    }
    # An edge that was moved to other nodes is shown in both places.
    routes = {(edge.id, edge.source, edge.target) for edge in new.edges}
    gone = [edge for edge in old.edges if (edge.id, edge.source, edge.target) not in routes]
    edges = [*((edge, edge_states.get(edge.id)) for edge in new.edges), *((edge, "removed") for edge in gone)]
    return _flowchart([*new.nodes, *changes.nodes.removed], edges, states)


def _quoted(text: str) -> str:
    """Anything that could be syntax, HTML or Markdown becomes an entity code, so a label stays text."""
    escaped = re.sub(r"[^\w ,.?!'/=+-]|_", lambda match: f"#{ord(match[0])};", " ".join(text.split()))
    return f'"{escaped or " "}"'


def _flowchart(
    nodes: Sequence[Node], edges: Sequence[tuple[Edge, str | None]], states: Mapping[str, str]
) -> str:
    # Ids are ours, as an author's may be a keyword such as `end`.
    names = {node.id: f"n{number}" for number, node in enumerate(nodes)}
    lines = ["flowchart TD", *(f"  {line}" for line in _boxes(nodes, names))]
    for edge, state in edges:
        caption = edge.label or edge.outcome
        arrow = "-.->" if state == "removed" else "-->" if edge.orders else "-.-"
        lines.append(
            f"  {names[edge.source]} {arrow}{f'|{_quoted(caption)}|' if caption else ''} {names[edge.target]}"
        )
    for state, (fill, stroke) in _COLOURS.items():
        if members := ",".join(names[node_id] for node_id in states if states[node_id] == state):
            lines += [
                f"  classDef {state} fill:{fill},stroke:{stroke},color:#000",
                f"  class {members} {state}",
            ]
        if numbers := ",".join(str(number) for number, (_, own) in enumerate(edges) if own == state):
            lines.append(f"  linkStyle {numbers} stroke:{stroke},stroke-width:2px")
    return "\n".join(lines) + "\n"


def _boxes(nodes: Sequence[Node], names: Mapping[str, str]) -> Iterator[str]:
    children: dict[str | None, list[Node]] = defaultdict(list)
    for node in nodes:
        children[node.parent].append(node)
    drawn: set[str] = set()

    def box(node: Node, depth: int) -> Iterator[str]:
        if node.id in drawn:
            return
        drawn.add(node.id)
        indent, title = "  " * depth, _quoted(node.title)
        if children[node.id] and depth < _DEEPEST:
            yield f"{indent}subgraph {names[node.id]} [{title}]"
            for child in children[node.id]:
                yield from box(child, depth + 1)
            yield f"{indent}end"
        else:
            node_type = Catalog().resolve(node).type
            branches = node_type.kind == "step" and node_type.fixed_outcomes is None
            yield (
                indent
                + names[node.id]
                + ("{{{}}}" if branches else _SHAPES.get(node_type.kind, "[{}]")).format(title)
            )

    # After those at the top come any whose parent is missing, or is inside them.
    for node in (*children[None], *nodes):
        yield from box(node, 0)
