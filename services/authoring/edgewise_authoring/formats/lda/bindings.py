"""What one step reads and writes, as expressions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from edgewise.formats.building import FreeNames, Losses, path_of
from edgewise_authoring.formats.credentials import is_credential, set_aside
from edgewise_authoring.formats.lda.reading import Plan
from edgewise_authoring.formats.lda.records import Check, Foreach, Input, Output, Source, Subgraph, Use, When
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Path
from edgewise_platform.refusals import Invalid

_OPERATORS = {"ne": "neq", "ge": "gte", "le": "lte"}
_OF_THE_ROUND = {"loop_item": "item", "loop_index": "index"}


@dataclass(slots=True)
class Work:
    """What the translations of all the steps share."""

    plan: Plan
    parents: dict[str, str | None]
    """By step, the foreach whose body it is in."""
    ways_in: dict[str, list[tuple[str, str]]]
    """By step, the steps and outcomes that lead to it."""
    ids: FreeNames
    losses: Losses = field(default_factory=Losses)
    secrets: dict[str, str] = field(default_factory=dict)
    fields: set[str] = field(default_factory=set)
    """Those of the state that are read or written."""
    checked: JsonObject = field(default_factory=dict)
    """The schemas of the fields that are written only to have a value checked."""


@dataclass(frozen=True, slots=True)
class Bindings:
    work: Work
    step_id: str | None
    """None for the workflow's output."""

    def lose(self, code: str, message: str) -> None:
        self.work.losses.add(self.step_id, code, message)

    def read(self, segments: list[str]) -> JsonObject:
        match segments:
            case ["input", *parts]:
                return path_of("input", *parts)
            case ["state", name, *parts]:
                self.work.fields.add(name)
                return path_of("state", name, *parts)
            case ["context", name, *parts]:
                return self._context(name, parts)
        raise self._bad(
            f"reads {'.'.join(segments) or '.'}, which is no input, field of the state or context"
        )

    def value(self, source: Source, name: str = "") -> JsonObject:
        """A literal under the name of a credential becomes a secret."""
        if source.expression:
            return self.value(source.expression, name)
        if source.items is not None:
            return {"array": [self.value(item) for item in source.items]}
        if source.fields is not None:
            return {"object": {key: self.value(item, name and key) for key, item in source.fields.items()}}
        return self._literal(source, name) if source.path is None else self.read(source.path)

    def _literal(self, source: Source, name: str) -> JsonObject:
        if name and isinstance(source.value, dict):
            inner = {key: self.value(Source(value=item), key) for key, item in source.value.items()}
            return (
                {"value": source.value}
                if all("value" in each for each in inner.values())
                else {"object": inner}
            )
        if is_credential(name) and isinstance(source.value, str) and source.value:
            self.lose(
                "secret_stored", f"The value of {name} is now in the secret store, and the node names it."
            )
            return set_aside(self.work.secrets, name, source.value)
        return {"value": source.value}

    def payload(
        self, inputs: Iterable[Input], wanted: JsonObject, *, takes_secrets: bool = False
    ) -> JsonObject:
        """By name. `wanted` is the schema of the whole, if that is known."""
        payload: JsonObject = {}
        for each in inputs:
            expression = self.value(each, (each.target or ["."])[-1] if takes_secrets else "")
            if not each.target:
                payload |= self._spread(expression, wanted)
                continue
            *outer, name = each.target
            fields = payload
            for part in outer:
                fields = fields.setdefault(part, {"object": {}}).get("object", {name: "taken"})
            if name in fields:
                raise self._bad(f"binds {'.'.join(each.target)} twice")
            fields[name] = expression
        return payload

    def writes(self, outputs: Iterable[Output], whole: JsonObject | None = None) -> JsonObject:
        """`whole` is all that the step gives, if that is not simply its outputs."""
        own = self.step_id or ""
        return {
            self.target(each.target): whole
            if whole and not each.source
            else path_of("nodes", own, *each.source)
            for each in outputs
        }

    def checked(self, role: str, value: JsonObject, schema: JsonObject) -> JsonObject:
        """The write that holds a value to a step's own schema, as the state is checked at each write."""
        if not any(schema[key] for key in schema.keys() - {"type", "title", "description"}) and (
            schema.get("additionalProperties") is not False
        ):
            return {}
        name, inlined = f"{self.step_id} {role} (checked)", schemas.inline_refs(schema)
        self.work.checked[name] = {key: inlined[key] for key in inlined if key not in ("default", "$defs")}
        return {str(Path.of("state", name)): value}

    def target(self, segments: list[str]) -> str:
        if segments[:1] != ["state"] or not segments[1:]:
            raise self._bad(
                f"writes {'.'.join(segments) or '.'}, but only a field of the state can be written"
            )
        self.work.fields.add(segments[1])
        return str(Path.of(*segments))

    def condition(self, check: Check) -> JsonObject:
        if check.op in ("and", "or"):
            return {"all" if check.op == "and" else "any": list(map(self.condition, check.args))}
        if check.arg and check.op == "not":
            return {"not": self.condition(check.arg)}
        if check.left and check.right and check.op != "exists":
            op = _OPERATORS.get(check.op, check.op)
            return {"left": self.value(check.left), "op": op, "right": self.value(check.right)}
        return {"left": self.read(check.path or []), "op": "exists"}

    def _bad(self, what: str) -> Invalid:
        return Invalid(
            "invalid_file", f"{f'The step {self.step_id!r}' if self.step_id else 'The output'} {what}."
        )

    def _spread(self, expression: JsonObject, wanted: JsonObject) -> JsonObject:
        """A node has an input for each name, and none for the whole."""
        match expression:
            case {"object": dict(fields)}:
                return fields
            case {"value": dict(values)}:
                return {name: {"value": value} for name, value in values.items()}
            case {"path": str(text)}:
                path, document = Path.parse(text), self.work.plan.document
                root = {"input": document.input_schema, "state": document.state_schema}.get(path.root, {})
                found = schemas.look_up(schemas.inline_refs(root), path.parts)
                if names := schemas.property_names(wanted) or schemas.property_names(found and found.schema):
                    return {name: path_of(path.root, *path.parts, name) for name in names}
        self.lose(
            "value_changed", "No schema names the fields of the whole payload, so it is bound as payload."
        )
        return {"payload": expression}

    def _around(self) -> Iterator[tuple[str, Foreach]]:
        step_id = self.step_id
        while step_id := self.work.parents.get(step_id or ""):
            if isinstance(step := self.work.plan.steps[step_id], Foreach):
                yield step_id, step

    def _context(self, name: str, parts: list[str]) -> JsonObject:
        if name == "foreach" and parts:
            return path_of("context", "rounds", *parts)
        for depth, (step_id, step) in enumerate(self._around()):
            if step.alias == name:
                return path_of("context", *(("rounds", step_id) if depth else ()), "item", *parts)
        if name in ("prior_outcome", "activated_incoming_edge"):
            return self._way_in(wants_outcome=name == "prior_outcome")
        return path_of("context", _OF_THE_ROUND.get(name, name), *parts)

    def _way_in(self, *, wants_outcome: bool) -> JsonObject:
        ways = self.work.ways_in.get(self.step_id or "", [])
        possible = {outcome if wants_outcome else source for source, outcome in ways}
        if len(possible) <= 1:
            return {"value": min(possible, default=None)}
        step = self.work.plan.steps.get(self.step_id or "")
        if getattr(step, "input_schema", None) or getattr(step, "request_schema", None):
            self.lose("value_changed", "The way in that it reads is from the node that checks its schema.")
        if not wants_outcome:
            self.lose("value_changed", "activated_incoming_edge is the id of an edge, and not of a step.")
            return path_of("context", "incoming_edge")
        if not all(isinstance(self.work.plan.steps[source], Use | When | Subgraph) for source, _ in ways):
            self.lose("value_changed", "prior_outcome has the names that the outcomes have on the canvas.")
        return path_of("context", "prior_outcome")
