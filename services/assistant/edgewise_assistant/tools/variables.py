"""A flowchart's variables are the fields of the contract: its inputs, and the state that nodes derive."""

import re

from edgewise_assistant.tools.flowchart import RESULT, Constraints, OutputType, VariableType
from edgewise_assistant.tools.mistakes import mistake
from edgewise_core.canvas import Contract
from edgewise_core.language.checking import did_you_mean
from edgewise_core.language.templates import FORMAT_SPEC, Piece, Placeholder, write_template
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import NotationError, Path

_LEMON_ID = re.compile(r"var_(.+)_[a-z]+")
_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_MOST_NAMED = 30
_SCHEMAS: dict[str, JsonObject] = {
    "bool": {"type": "boolean"},
    "enum": {"type": "string"},
    "date": {"type": "string", "pattern": r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T.+)?$"},
    "json": {},
}


def schema_for(kind: VariableType | OutputType) -> JsonObject:
    return dict(_SCHEMAS.get(kind, {"type": kind}))


def output_schema(kind: OutputType) -> JsonObject:
    return {"type": "object", "properties": {RESULT: schema_for(kind)}, "required": [RESULT]}


def variable_schema(
    kind: VariableType | None, given: Constraints, before: JsonObject | None = None
) -> JsonObject:
    """A new type drops the constraints of the old one."""
    schema = dict(before or {})
    if kind and not (schema_for(kind).items() <= schema.items() and (kind == "enum") == ("enum" in schema)):
        schema = schema_for(kind) | {key: schema[key] for key in ("title", "description") if key in schema}
    stated = {
        "description": given.description,
        "enum": given.enum_values,
        "minimum": given.range_min,
        "maximum": given.range_max,
    }
    schema |= {keyword: value for keyword, value in stated.items() if value is not None}
    types = schemas.json_types(schema)
    if kind == "enum" and "enum" not in schema:
        raise mistake("invalid_arguments", "An enum needs enum_values.")
    if given.enum_values and "string" not in types:
        raise mistake("invalid_arguments", "enum_values are for the type enum.")
    if given.range_min is not None or given.range_max is not None:
        if not types & {"number", "integer"}:
            raise mistake("invalid_arguments", "range_min and range_max are for numbers.")
        if schema.get("minimum", float("-inf")) > schema.get("maximum", float("inf")):
            raise mistake("invalid_arguments", "range_min is above range_max.")
    return schema


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")


class Variables:
    def __init__(self, contract: Contract) -> None:
        self._fields = {
            name: (Path.of(scope, name), schema)
            for scope, declared in (("state", contract.state), ("input", contract.input))
            for name, schema in schemas.properties(declared or {}).items()
        }

    def derive(self, name: str, schema: JsonObject) -> list[JsonObject]:
        """The operations that declare a variable for a node to set."""
        if name not in self._fields:
            self._fields[name] = Path.of("state", name), schema
            return [{"op": "add_variable", "scope": "state", "name": name, "schema": schema}]
        if self._fields[name][0].root == "input":
            raise mistake("invalid_arguments", f"{name!r} is an input. Give the result another name.")
        return []

    def declared(self, name: str) -> tuple[Path, JsonObject]:
        """By its name, or by the id that LEMON would give it."""
        if found := self._find(name):
            return found
        known = ", ".join(map(repr, list(self._fields)[:_MOST_NAMED])) or "none"
        raise mistake(
            "unknown_variable",
            f"There is no variable {name!r}. {did_you_mean(name, self._fields)}The variables are: {known}. "
            "add_workflow_variable adds an input.",
        )

    def resolve(self, reference: str) -> tuple[Path, JsonObject]:
        """A variable, or any path. The schema is empty if it is not known."""
        if found := self._find(reference):
            return found
        try:
            return Path.parse(reference), {}
        except NotationError:
            return self.declared(reference)

    def text(self, template: str) -> JsonObject:
        """The expression for text in which `{Name}` and `{Name:.1f}` stand for variables."""
        pieces: list[Piece] = []
        position = 0
        for match in _FIELD.finditer(template):
            pieces += [
                template[position : match.start()],
                match[0][0] if match[1] is None else self._field(match[1]),
            ]
            position = match.end()
        pieces.append(template[position:])
        if all(isinstance(piece, str) for piece in pieces):
            return {"value": "".join(map(str, pieces))}
        return {"template": write_template(pieces)}

    def _field(self, field: str) -> Placeholder:
        name, _, spec = field.rpartition(":")
        if name and not self._find(field) and FORMAT_SPEC.fullmatch(spec):
            return Placeholder(self.resolve(name)[0], spec)
        return Placeholder(self.resolve(field)[0])

    def _find(self, name: str) -> tuple[Path, JsonObject] | None:
        if name in self._fields or not (lemon_id := _LEMON_ID.fullmatch(name)):
            return self._fields.get(name)
        slugs = {"input": lemon_id[1], "state": re.sub("^(calc|sub)_", "", lemon_id[1])}
        meant = [field for known, field in self._fields.items() if _slug(known) == slugs[field[0].root]]
        return meant[0] if len(meant) == 1 else None
