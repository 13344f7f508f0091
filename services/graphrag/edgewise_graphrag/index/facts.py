"""What the index says about one version. It follows from the canvas alone, never from a model."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from edgewise_core.analysis.compatibility import incompatibilities
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas, Edge, Wording
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_graphrag.index.definitions import definition_of
from edgewise_graphrag.index.describing import Description, describe, sentences, title_of, type_in_words
from edgewise_graphrag.index.glossary import WORK
from edgewise_graphrag.words import in_words, name_key
from edgewise_platform.redaction import is_secret_name, redacted_json, without_credentials

_LONGEST_TEXT = 1500


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


@dataclass(frozen=True)
class Fact:
    kind: str
    key: str
    text: str
    detail: JsonObject
    columns: JsonObject = field(default_factory=dict)
    """What it is filtered and walked by."""
    heading: str | None = None
    definition: Json = None
    """What its author decided. Only a digest of it is stored."""

    @cached_property
    def definition_digest(self) -> bytes:
        return digest(canonical(self.definition))

    @cached_property
    def fingerprint(self) -> bytes:
        return digest(canonical([self.text, self.detail, self.columns, self.definition]))


def facts_of(canvas: Canvas, catalog: Catalog) -> Iterator[Fact]:
    flow = Flow(canvas, catalog)
    about = {node_id: describe(node) for node_id, node in flow.nodes.items()}
    mismatched = {found.edge.id for found in incompatibilities(flow)}
    for node in flow.nodes.values():
        yield _node_fact(node, about[node.id])
    for edge in canvas.edges:
        yield _edge_fact(edge, flow, about, is_mismatch=edge.id in mismatched)
    titles = (
        without_credentials(node.title)
        for node in flow.nodes.values()
        if _tells_of_its_workflow(node, about[node.id])
    )
    tags, steps = _prose(", ".join(canvas.tags)), ", ".join(dict.fromkeys(titles))
    text = _text(*map(_prose, (canvas.name, canvas.description, canvas.domain)), tags, steps)
    detail = redacted_json({"name": canvas.name, "description": canvas.description, "tags": canvas.tags})
    definition = canvas.model_dump(include={"name", "description", "domain", "tags", "numbers", "contract"})
    yield Fact("workflow", "", text, detail, definition=definition)


def _tells_of_its_workflow(node: TypedNode, about: Description) -> bool:
    return node.type.kind != "note" and about.role in (WORK, "decision")


def _node_fact(node: TypedNode, about: Description) -> Fact:
    detail = {
        "name": title_of(node),
        "type": node.type.name,
        "description": redacted_json(node.node.description),
    }
    columns = {
        "name_key": name_key(title_of(node)),
        "type_key": name_key(type_in_words(node)),
        "role": "note" if node.type.kind == "note" else about.role,
    }
    return Fact("node", node.id, about.text, detail, columns, about.heading, definition_of(node.node))


def _edge_fact(edge: Edge, flow: Flow, about: dict[str, Description], *, is_mismatch: bool) -> Fact:
    source, target = flow.nodes[edge.source], flow.nodes[edge.target]
    wording, derived = edge.relation_wording or Wording(), edge.derived or {}
    # Derived wording only repeats the two names, but for the condition of a branch.
    written = [] if "relation_label" in derived else [edge.relation_label]
    if "relation_wording" not in derived:
        written += (said for name, said in wording.model_dump().items() if not is_secret_name(name))
    reason = source.outcome_reasons.get(edge.outcome, f"on {edge.outcome}") if edge.outcome else ""
    route = f"{about[source.id].name} {_prose(reason)}".strip() + f", then {about[target.id].name}"
    text = _text(route, *(_prose(part) for part in (edge.label, *written) if isinstance(part, str)))
    # Wording that an author wrote, without saying how sure they are, counts as certain.
    confidence = 1.0 if wording.confidence is None else wording.confidence
    shared = {"relation_type": edge.relation_type, "confidence": confidence}
    detail = shared | {
        "source_node_id": source.id,
        "source_name": title_of(source),
        "outcome": edge.outcome,
        "target_node_id": target.id,
        "target_name": title_of(target),
        "relation_label": redacted_json(edge.relation_label),
        "relation_wording": redacted_json(wording.model_dump()),
    }
    is_mismatch = is_mismatch or wording.connection_type == "requires-transformer"
    columns = shared | {"source": source.id, "target": target.id, "is_mismatch": is_mismatch}
    return Fact("edge", str(edge.id), text, detail, columns, definition=definition_of(edge))


def _prose(text: str) -> str:
    return without_credentials(text[: 2 * _LONGEST_TEXT])[:_LONGEST_TEXT]


def _text(*parts: str) -> str:
    return in_words(sentences(*parts)[:_LONGEST_TEXT])
