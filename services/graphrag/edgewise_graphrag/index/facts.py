"""What the index says about one version. It follows from the canvas alone, never from a model."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from edgewise_core.analysis import lineage
from edgewise_core.analysis.compatibility import incompatibilities
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas, Edge, Wording
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_graphrag.index.definitions import definition_of
from edgewise_graphrag.index.describing import (
    Description,
    describe,
    sentences,
    shows_its_cells,
    title_of,
    type_in_words,
)
from edgewise_graphrag.index.terms import Trait, traits
from edgewise_graphrag.words import in_words, name_key
from edgewise_platform.database import searchable
from edgewise_platform.profiles import profiles_in
from edgewise_platform.profiles.glossary import WORK
from edgewise_platform.profiles.profile import Profile
from edgewise_platform.redaction import is_secret_name, redacted_json, without_credentials

_LONGEST_TEXT = 1500
_LONGEST_ID = 255


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


@dataclass(frozen=True)
class Fact:
    kind: str
    key: str
    text: str | None
    """None if it is not searched by meaning."""
    detail: JsonObject
    columns: JsonObject = field(default_factory=dict)
    """What it is filtered and walked by."""
    heading: str | None = None
    definition: Json = None
    """What its author decided. Only a digest of it is stored."""
    traits: Sequence[Trait] = ()

    @cached_property
    def definition_digest(self) -> bytes:
        return digest(canonical(self.definition))

    @cached_property
    def fingerprint(self) -> bytes:
        return digest(
            canonical([self.text, self.detail, self.columns, self.definition, [*map(list, self.traits)]])
        )


def facts_of(canvas: Canvas, catalog: Catalog) -> Iterator[Fact]:
    flow = Flow(canvas, catalog)
    about = {node_id: describe(node) for node_id, node in flow.nodes.items()}
    mismatched = {found.edge.id for found in incompatibilities(flow)}
    profiles = profiles_in(flow)
    for node in flow.nodes.values():
        yield _node_fact(node, about[node.id], profiles[node.id], flow.level_of[node.id])
    yield from _lineage_facts(flow)
    yield from _order_of_containers(flow)
    for edge in canvas.edges:
        orders = edge.orders and not profiles[edge.source].is_a_tool
        yield _edge_fact(edge, flow, about, is_mismatch=edge.id in mismatched, orders=orders)
    titles = (
        without_credentials(node.title)
        for node in flow.nodes.values()
        if _tells_of_its_workflow(node, about[node.id])
    )
    tags, steps = _prose(", ".join(canvas.tags)), ", ".join(dict.fromkeys(titles))
    text = _text(*map(_prose, (canvas.name, canvas.description, canvas.domain)), tags, steps)
    detail = redacted_json({"name": canvas.name, "description": canvas.description, "tags": canvas.tags})
    columns = {"size": len(flow.steps), "parts": _parts(flow)}
    named = traits(name=[detail["name"]], tag=detail["tags"])
    yield Fact("workflow", "", text, detail, columns, definition=definition_of(canvas), traits=named)


def _parts(flow: Flow) -> list[str]:
    """Ids and settings play no part, as a copy may have been given others."""
    steps = {node.id: f"{node.type.name} {name_key(title_of(node))}" for node in flow.steps}
    links = (f"{steps.get(edge.source)} > {steps.get(edge.target)}" for edge in flow.canvas.edges)
    return sorted({digest(part)[:6].hex() for part in (*steps.values(), *links)})


def _order_of_containers(flow: Flow) -> Iterator[Fact]:
    """No edge says that what a container holds comes after it, and before what follows it."""
    pairs = set()
    for node in flow.steps:
        if (container := flow.level_of[node.id]) and not flow.incoming[node.id]:
            pairs.add((container, node.id))
        for around in flow.containers_around(node.id) if not flow.outgoing[node.id] else ():
            pairs |= {(node.id, edge.target) for edge in flow.outgoing[around]}
    for source, target in pairs:
        yield Fact(
            "order", digest(canonical([source, target])).hex(), None, {}, {"source": source, "target": target}
        )


def _lineage_facts(flow: Flow) -> Iterator[Fact]:
    fields = lineage.fields_of(flow)
    forks = [node for node in flow.steps if len(node.outcomes or ()) > 1]
    tables = [(node, node.config) for node in flow.steps if isinstance(node.config, DecisionTable)]
    deciding = {read.path for node in (*forks, *(node for node, _ in tables)) for _, read in node.reads}
    in_cells = defaultdict[str, list[str]](list)
    for table in (each for _, each in tables if shows_its_cells(each, [])):
        for at, column in enumerate(table.inputs):
            cells = dict.fromkeys(cell for rule in table.rules for cell in rule.when[at : at + 1])
            in_cells[column.formula.strip()] += re.findall(r'"([^"]{1,80})"', " ".join(cells))
    conditions = " ".join(reason for node in forks for reason in node.outcome_reasons.values())
    for path, schema in fields.items():
        name, description = redacted_json([str(path.parts[-1]), str(schema.get("description", ""))])
        named = traits(name=[name, redacted_json(str(schema.get("title", "")))], role=[path.root])
        compared = re.findall(
            rf"{re.escape(str(path))} (?:!?=|is|equals) [\"']([^\"']{{1,80}})[\"']", conditions
        )
        listed = schema["enum"] if isinstance(schema.get("enum"), list) else compared + in_cells[str(path)]
        allowed = [] if is_secret_name(name) else listed
        as_an_input = {
            "is_number": any(kind in str(schema.get("type")) for kind in ("number", "integer")),
            "is_truth": "boolean" in str(schema.get("type")),
            "decides": path in deciding,
            "values": redacted_json([each for each in allowed if isinstance(each, str)][:100]),
        }
        detail = {"name": name, "description": description, "input": as_an_input}
        yield Fact("field", searchable(str(path)), None, detail, traits=named)
    for each in set(lineage.flows_in(flow, fields)):
        columns = {name: value and searchable(value) for name, value in each._asdict().items()}
        yield Fact("flow", digest(canonical(columns)).hex(), None, {}, columns)


def _tells_of_its_workflow(node: TypedNode, about: Description) -> bool:
    return node.type.kind != "note" and about.role in (WORK, "decision")


def _node_fact(node: TypedNode, about: Description, profile: Profile, container: str | None) -> Fact:
    detail = {
        "name": title_of(node),
        "type": node.type.name,
        "description": redacted_json(node.node.description),
    }
    columns = {
        "name_key": name_key(title_of(node)),
        "type_key": name_key(type_in_words(node)),
        "role": "note" if node.type.kind == "note" else about.role,
        "callee": profile.callee and searchable(profile.callee)[:_LONGEST_ID],
        "container": container,
    }
    known = traits(
        name=[title_of(node)],
        type=[
            type_in_words(node).lower(),
            in_words(node.type.name.rpartition(".")[2]).replace("-", " ").lower(),
        ],
        does=profile.does,
        service=profile.services,
        model=profile.models,
        host=profile.hosts,
        scheme=profile.schemes,
        method=profile.methods,
        secret=profile.secrets,
        feature=profile.features,
        **{name: [f"{figure:.15g}"] for name, figure in profile.limits.items()},
    )
    known = [] if node.type.kind == "note" else known
    return Fact("node", node.id, about.text, detail, columns, about.heading, definition_of(node.node), known)


def _edge_fact(
    edge: Edge, flow: Flow, about: dict[str, Description], *, is_mismatch: bool, orders: bool
) -> Fact:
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
    columns |= {
        "outcome": edge.outcome,
        "container": flow.level_of[source.id],
        "role": None if orders else "aside",
    }
    features = {"branch": edge.outcome, "mismatch": is_mismatch}
    known = traits(outcome=[edge.outcome or ""], feature=[name for name, holds in features.items() if holds])
    return Fact("edge", str(edge.id), text, detail, columns, definition=definition_of(edge), traits=known)


def _prose(text: str) -> str:
    return without_credentials(text[: 2 * _LONGEST_TEXT])[:_LONGEST_TEXT]


def _text(*parts: str) -> str:
    return in_words(sentences(*parts)[:_LONGEST_TEXT])
