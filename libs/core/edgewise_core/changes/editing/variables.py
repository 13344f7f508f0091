"""The operations on the fields of the contract's input, state and output."""

from edgewise_core.changes.editing.draft import Draft, EditError, User
from edgewise_core.changes.editing.nodes import is_end
from edgewise_core.changes.editing.operations import VariableScope
from edgewise_core.changes.editing.rewriting import with_key_renamed
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values import Json, JsonObject, schemas
from edgewise_core.values.paths import Path, pointer

# Keywords whose schemas describe the same object as the schema that holds them.
_SAME_OBJECT = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_DATA = ("default", "const", "enum", "examples")


def add(draft: Draft, scope: VariableScope, name: str, field: JsonObject, *, required: bool | None) -> None:
    schema = draft.contract.setdefault(scope, {"type": "object"})
    _refuse_taken(schema, scope, name)
    draft.orphans.pop(Path.of(scope, name), None)  # it is only being declared afresh
    schema["properties"] = (schema["properties"] if schemas.property_names(schema) else {}) | {name: field}
    if required is None:
        required = scope != "state" and "default" not in field
    _set_required(schema, name, required=required)


def update(
    draft: Draft, scope: VariableScope, name: str, field: JsonObject | None, *, required: bool | None
) -> None:
    schema = _schema_with(draft, scope, name)
    if field is not None:
        schema["properties"][name] = field
    if required is not None:
        _set_required(schema, name, required=required)


def remove(draft: Draft, scope: VariableScope, name: str) -> None:
    schema = _schema_with(draft, scope, name)
    del schema["properties"][name]
    _set_required(schema, name, required=False)
    _note_users(draft, scope, name)
    if scope == "output":
        draft.contract.get("output_bindings", {}).pop(name, None)


def replace_schema(draft: Draft, scope: VariableScope, schema: JsonObject | None) -> None:
    removed = _declared(draft.contract.pop(scope, None)) - _declared(schema)
    if schema is not None:
        draft.contract[scope] = schema
    if scope != "output":  # an output may well go undeclared
        for name in sorted(removed):
            _note_users(draft, scope, name)


def _declared(schema: JsonObject | None) -> set[str]:
    return set(schemas.property_names(schemas.inline_refs(schema or {})))


def _note_users(draft: Draft, scope: VariableScope, name: str) -> None:
    variable = Path.of(scope, name)
    if scope == "output":
        ends = {old: draft.nodes[new] for new, old in draft.former_ids.items() if is_end(draft.nodes[new])}
        users = [User(old, f"inputs.{name}") for old, end in ends.items() if name in end.get("inputs", {})]
    else:
        users = list(draft.users_of(variable))
    draft.orphans[variable] = sorted(users, key=str)


def rename(draft: Draft, scope: VariableScope, old: str, new: str) -> None:
    schema = _schema_with(draft, scope, old)
    _refuse_taken(schema, scope, new)
    draft.contract[scope] = _with_refs_renamed(_with_property_renamed(schema, old, new), old, new)
    if scope != "output":
        draft.rename_in_paths(Path.of(scope, old), new)
        return
    ends = [node for node in draft.nodes.values() if is_end(node)]
    holders = [(draft.contract, "output_bindings"), *((end, "inputs") for end in ends)]
    if any(new in holder.get(key, {}) for holder, key in holders):
        raise EditError(f"The workflow already gives an output {new!r}.")
    for holder, key in (*holders, *((end.get("config", {}), "cast") for end in ends)):
        if isinstance(holder.get(key), dict):
            holder[key] = with_key_renamed(holder[key], old, new)
    # Only an end's own writes and the output bindings can read what it gives.
    for end in (end for end in ends if "writes" in end or "output_bindings" in draft.contract):
        draft.rename_in_paths(Path.of("nodes", end["id"], old), new)


def _schema_with(draft: Draft, scope: VariableScope, name: str) -> JsonObject:
    schema: JsonObject = draft.contract.get(scope, {})
    if name not in (names := schemas.property_names(schema)):
        raise EditError(f"The {scope} has no field {name!r}. {did_you_mean(name, names)}")
    return schema


def _refuse_taken(schema: JsonObject, scope: VariableScope, name: str) -> None:
    if name in schemas.property_names(schema):
        raise EditError(f"The {scope} already has a field {name!r}.")


def _set_required(schema: JsonObject, name: str, *, required: bool) -> None:
    names = schema["required"] if schemas.required(schema) else []
    if required != (name in names):
        schema["required"] = [*names, name] if required else [other for other in names if other != name]


def _with_property_renamed(schema: Json, old: str, new: str) -> Json:
    if isinstance(schema, list):
        return [new if item == old else _with_property_renamed(item, old, new) for item in schema]
    if not isinstance(schema, dict):
        return schema
    renamed = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("required", *_SAME_OBJECT):
            renamed[keyword] = _with_property_renamed(value, old, new)
        elif keyword == "properties" and isinstance(value, dict):
            renamed[keyword] = with_key_renamed(value, old, new)
        elif keyword in ("dependentRequired", "dependentSchemas") and isinstance(value, dict):
            dependants = with_key_renamed(value, old, new).items()
            renamed[keyword] = {name: _with_property_renamed(needs, old, new) for name, needs in dependants}
    return renamed


def _with_refs_renamed(schema: Json, old: str, new: str) -> Json:
    if isinstance(schema, list):
        return [_with_refs_renamed(item, old, new) for item in schema]
    if not isinstance(schema, dict):
        return schema
    renamed = {
        key: value if key in _DATA else _with_refs_renamed(value, old, new) for key, value in schema.items()
    }
    target, ref = f"#{pointer(['properties', old])}", schema.get("$ref")
    if isinstance(ref, str) and f"{ref}/".startswith(f"{target}/"):
        renamed["$ref"] = f"#{pointer(['properties', new])}{ref.removeprefix(target)}"
    return renamed
