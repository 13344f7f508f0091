"""What the inputs and formulas of a node that was just dropped could read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from edgewise.models.advice import SuggestedSource
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.inventory import PathEntry, inventory
from edgewise_core.canvas.ports import fits, may_fit, name_type
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, TypedNode
from edgewise_core.values import JSON_TYPES, JsonObject, schemas
from edgewise_core.values.paths import Path
from edgewise_reasoner.next_steps.choices import Habit, Option, Weights, chances
from edgewise_reasoner.next_steps.following import kind_of
from edgewise_reasoner.words import stems

FIELDS = ""
"""The slot of all that a node reads outside its declared inputs."""
_MOST_LISTED = 5
_MOST_SOURCES = 500
_FAR = 4
_GATHERING = "variable_aggregator", "values"


def slot_of(step: TypedNode, field: str) -> str:
    name = field.removeprefix("inputs.")
    return name if name != field and name in step.ports.inputs else FIELDS


def source_of(path: Path) -> Path:
    """The input, field or output that a path leads into. A round's item has one name however it is read."""
    if path.root == "context" and path.parts[:1] == ("rounds",):
        return Path("context", path.parts[2:3])
    return Path(path.root, path.parts[: 2 if path.root == "nodes" else 1])


def readings_in(flow: Flow) -> Iterator[Habit]:
    """Only of declared inputs: what one workflow's formulas read says little about another's."""
    for step in flow.steps:
        for field, (path, _) in step.reads:
            if (slot := slot_of(step, field)) and (path.root != "nodes" or path.head in flow.nodes):
                yield _habit(flow, step, slot, source_of(path))


def _habit(flow: Flow, step: TypedNode, slot: str, path: Path) -> Habit:
    origin = flow.nodes[path.head].node.type if path.root == "nodes" else path.root
    return "reads", step.node.type, slot, origin, str(path.parts[-1]) if path.parts else ""


@dataclass(frozen=True, slots=True)
class _Source:
    path: Path
    entry: PathEntry
    kind: str
    """What it is, in Edgewise's own words alone."""
    distance: int
    """In edges. The run's inputs are as far as its start is."""
    is_read: bool
    is_read_by_a_sibling: bool


class Readable:
    """The sources that one node can read."""

    def __init__(self, flow: Flow, step: TypedNode) -> None:
        self._flow, self._step = flow, step
        self._distances = _distances(flow, step.id)
        others = [each for each in flow.steps if each is not step]
        read = {source_of(read.path) for each in others for _, read in each.reads}
        siblings = {each for parent in flow.graph.parents[step.id] for each in flow.graph.children[parent]}
        beside = {source_of(read.path) for each in siblings - {step.id} for _, read in flow.nodes[each].reads}
        listed = ((Path.parse(entry.path), entry) for entry in inventory(flow, step.id).readable_sources)
        sources = [
            _Source(path, entry, self._kind(path), self._distance(path), path in read, path in beside)
            for path, entry in listed
            if path == source_of(path) and (path.root != "context" or path.head in ("item", "index", "key"))
        ]
        self._sources = sorted(sources, key=lambda source: source.distance)[:_MOST_SOURCES]

    def options(self, slot: str) -> dict[Path, Option]:
        flow, step = self._flow, self._step
        wanted = self._wanted(slot)
        takes_all = _is_text(wanted) or self._gathers(slot)
        sources = [each for each in self._sources if takes_all or may_fit(each.entry.json_schema, wanted)]
        is_own = step.node.type not in BUILT_IN_TYPES or step.type.kind == "call"
        use = f"{kind_of(step)}.{FIELDS if is_own else slot}"
        options, places = {}, Counter[str]()
        owners = Counter(_owner(source.path) for source in sources)
        for source in sources:
            path, schema = source.path, source.entry.json_schema
            owner = _owner(path)
            shape = min(schemas.json_types(schema) & set(JSON_TYPES), default="any")
            state = "read" if source.is_read else "unread"
            near = f"{min(source.distance, _FAR)} away"
            facts = {
                "first": not places[owner],
                "sibling": source.is_read_by_a_sibling,
                "doubtful": not source.entry.required,
                "printed": not may_fit(schema, wanted),
                "alone": owners[owner] == 1,
            }
            places[owner] += 1
            traits = [
                "any",
                source.kind,
                f"{source.kind}:{state}",
                f"{path.root}:{near}",
                f"{state}:{near}",
                f"{path.root}:{state}:{shape}",
            ]
            traits += (f"{use}:{each}" for each in (path.root, shape, state, near, source.kind))
            options[path] = Option(
                _habit(flow, step, slot, path), traits + [each for each in facts if facts[each]]
            )
        return options

    def suggested(self, slot: str, weights: Weights, habits: Counter[Habit]) -> list[SuggestedSource]:
        options = self.options(slot)
        namesakes = {
            path
            for path, option in options.items()
            if slot and stems(str(path.parts[-1])) == stems(slot) and "printed" not in option.traits
        }
        # An activity's or a sub-workflow's inputs are named for what they take; a prompt or a text is not.
        sure = (
            namesakes if self._step.type.kind in ("activity", "call", "external") or slot == "url" else set()
        )
        by_path = chances(options, weights.reading, habits, sure)
        ranked = sorted(
            (each for each in self._sources if each.path in options), key=lambda each: -by_path[each.path]
        )
        return [
            SuggestedSource(
                path=source.entry.path,
                formula=source.entry.formula,
                expression=self._expression(source, slot),
                confidence=round(by_path[source.path], 3),
                reason=self._reason(
                    source, habits[options[source.path].habit], is_namesake=source.path in namesakes
                ),
            )
            for source in ranked[:_MOST_LISTED]
        ]

    def _wanted(self, slot: str) -> JsonObject:
        return self._step.ports.inputs[slot].json_schema if slot else {}

    def _gathers(self, slot: str) -> bool:
        """Whether the input is a list or an object that an author puts together from any values."""
        return self._wanted(slot) == {"type": "object"} or (self._step.node.type, slot) == _GATHERING

    def _expression(self, source: _Source, slot: str) -> JsonObject:
        entry, wanted = source.entry, self._wanted(slot)
        if _is_text(wanted) and not (entry.required and _is_text(entry.json_schema)):
            return {"template": f"{{{{ {entry.path}{'' if entry.required else ' | optional'} }}}}"}
        read: JsonObject = {"path": entry.path} | ({} if entry.required else {"default": None})
        if not self._gathers(slot) or (entry.json_schema and fits(entry.json_schema, wanted)):
            return read
        return (
            {"object": {source.path.parts[-1]: read}} if name_type(wanted) == "object" else {"array": [read]}
        )

    def _kind(self, path: Path) -> str:
        name = str(path.parts[-1])
        if path.root != "nodes":
            is_ours = path.root == "context" or name in ("sys_query", "sys_files", "memory")
            return f"{path.root}.{name if is_ours else '*'}"
        kind = kind_of(self._flow.nodes[path.head])
        return f"{kind}.{name if name in BUILT_IN_TYPES[kind].ports.outputs or name == 'usage' else '*'}"

    def _distance(self, path: Path) -> int:
        if path.root == "nodes":
            return self._distances.get(path.head, _FAR)
        if path.root == "context":
            return self._distances.get(self._step.node.parent or "", _FAR)
        if path.root == "state":
            writers = self._flow.graph.members(self._flow.certainty.state_writers.get(path.head, 0))
            return min((self._distances.get(each) or _FAR for each in writers), default=_FAR)
        return min((self._distances.get(each, _FAR) for each in self._flow.entries[None]), default=_FAR)

    def _reason(self, source: _Source, workflows: int, *, is_namesake: bool) -> str:
        path = source.path
        origin = {
            "input": "It is an input of the run",
            "state": "It is a field of the state",
            "context": "It belongs to this round",
        }.get(path.root) or (
            f"It comes from {self._flow.nodes[path.head].title}, "
            + ("just before" if source.distance == 1 else "earlier on the route")
        )
        remarks = {
            "It has this input's name.": is_namesake,
            f"The same is read there in {workflows} of your other workflows.": workflows > 0,
            "A node beside this one reads it.": source.is_read_by_a_sibling,
            "No other node reads it yet.": not source.is_read,
            source.entry.reason or "": not source.entry.required,
        }
        return " ".join([f"{origin}.", *(remark for remark in remarks if remarks[remark])])


def _distances(flow: Flow, node_id: str) -> dict[str, int]:
    """Back along the edges, and out of containers. A branch gives nothing, and so adds no distance."""
    found, pending = {node_id: 0}, [node_id]
    for each in pending:
        container = flow.level_of[each]
        is_free = (
            each != node_id and not flow.nodes[each].ports.outputs and flow.nodes[each].type.kind == "step"
        )
        for earlier in flow.graph.parents[each] or ([container] if container else []):
            if earlier not in found:
                found[earlier] = found[each] + (not is_free)
                pending.append(earlier)
    return found


def _owner(path: Path) -> str:
    return path.head if path.root == "nodes" else path.root


def _is_text(schema: JsonObject) -> bool:
    return name_type(schema) == "string"
