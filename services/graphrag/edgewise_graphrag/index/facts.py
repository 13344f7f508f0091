"""What the index says about one version. It follows from the canvas alone, never from a model."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from edgewise_core.canvas import Canvas, Edge, Wording
from edgewise_core.catalog import Catalog, TypedNode
from edgewise_core.values import JsonObject, canonical
from edgewise_platform.database import searchable

_LONGEST_PART = 400
_LONGEST_TEXT = 1500
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")


def in_words(text: str) -> str:
    """Spells names out, for facts and questions alike: SecurityScan and security_scan are two words."""
    return _WORD_BREAK.sub(" ", searchable(text))


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


@dataclass(frozen=True)
class Fact:
    kind: str
    key: str
    text: str
    detail: JsonObject
    """The fields of a search result."""

    @cached_property
    def text_digest(self) -> bytes:
        return _digest(self.text)

    @cached_property
    def fingerprint(self) -> bytes:
        return _digest(canonical([self.text, self.detail]))


def facts_of(canvas: Canvas, catalog: Catalog) -> Iterator[Fact]:
    """Literal inputs are left out, as an author may have pasted a credential into one."""
    nodes = {node.id: catalog.resolve(node) for node in canvas.nodes}
    about = {node_id: _about(node) for node_id, node in nodes.items()}
    for node in nodes.values():
        detail = {"name": node.title, "type": node.type.name, "description": node.node.description}
        yield Fact("node", node.id, _text(about[node.id]), detail)
    for edge in canvas.edges:
        yield _edge_fact(edge, nodes[edge.source], nodes[edge.target], about)
    steps = ", ".join(dict.fromkeys(node.title for node in nodes.values()))
    text = _text(canvas.name, canvas.description, canvas.domain, ", ".join(canvas.tags), steps)
    yield Fact(
        "workflow", "", text, {"name": canvas.name, "description": canvas.description, "tags": canvas.tags}
    )


def _about(node: TypedNode) -> str:
    # What a step or an end does in general says nothing about this one.
    general = node.type.description if node.type.is_effect else ""
    return _text(node.title, node.node.description, node.config.summary() or general)[:_LONGEST_PART]


def _edge_fact(edge: Edge, source: TypedNode, target: TypedNode, about: dict[str, str]) -> Fact:
    wording = edge.relation_wording or Wording()
    is_authored = "relation_wording" not in (edge.derived or {})
    notes = (
        [str(value) for value in wording.model_dump().values() if isinstance(value, str)]
        if is_authored
        else []
    )
    text = _text(edge.relation_label or "", about[source.id], f"Then {about[target.id]}", *notes)
    detail = {
        "source_node_id": source.id,
        "source_name": source.title,
        "outcome": edge.outcome,
        "target_node_id": target.id,
        "target_name": target.title,
        "relation_type": edge.relation_type,
        "relation_label": edge.relation_label,
        "relation_wording": wording.model_dump(),
        # Wording that an author wrote, without saying how sure they are, counts as certain.
        "confidence": 1.0 if wording.confidence is None else wording.confidence,
    }
    return Fact("edge", str(edge.id), text, detail)


def _text(*parts: str) -> str:
    sentences = (part[:_LONGEST_TEXT].strip().rstrip(".") for part in parts)
    return in_words(". ".join(filter(None, sentences))[:_LONGEST_TEXT])
