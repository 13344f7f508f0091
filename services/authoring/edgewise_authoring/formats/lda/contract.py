"""The state, how it starts, and the output."""

from edgewise.formats.building import given, path_of
from edgewise_authoring.formats.lda.bindings import Bindings, Work
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader, Source, Sources
from edgewise_core.values import Json, JsonObject, as_text, schemas
from edgewise_core.values.paths import Path


def output_bindings(work: Work) -> JsonObject:
    """With none of its own, a workflow gives the fields of the state that its output schema names."""
    document, bindings = work.plan.document, Bindings(work, None)
    if document.output:
        return bindings.payload(document.output, document.output_schema)
    names = schemas.property_names(schemas.inline_refs(document.output_schema))
    return {name: bindings.read(["state", name]) for name in names}


def state_schema(work: Work) -> JsonObject:
    """Here every field must be declared, so ask once all the steps are translated."""
    written = work.plan.document.state_schema
    declared = schemas.properties({"properties": written.get("fields")}) | schemas.properties(written)
    fields = {name: _field(work, name, each) for name, each in declared.items()}
    rest = {key: value for key, value in written.items() if key != "fields"}
    return rest | {
        "type": "object",
        "properties": fields | {name: {} for name in sorted(work.fields - fields.keys())} | work.checked,
    }


def _field(work: Work, name: str, written: JsonObject) -> JsonObject:
    field = {key: value for key, value in written.items() if key not in ("trace", "reducer", "default")}
    if any("reducer" in each for each in schemas.properties(written).values()):
        work.losses.add(
            None, "setting_ignored", f"A write inside state.{name} replaces, whatever its reducer."
        )
    field |= {} if written.get("default") is None else {"default": written["default"]}
    return field | given(reducer=_reducer(written.get("reducer")))


def _reducer(written: Json) -> str:
    """Validation refuses one that is not of the standard set."""
    match written:
        case {"name": name} | {"ref": name}:
            return _reducer(name)
        case {"source": str(source), "capability_key": str(name)}:
            return _reducer(f"{source}.{name}")
    return as_text(written or "").removeprefix("wf.std.")


def opening(work: Work, state: JsonObject, first: str) -> tuple[list[JsonObject], list[JsonObject]]:
    """The nodes and edges that start the run, and put each input into the field of the same name."""
    inputs, fields = schemas.inline_refs(work.plan.document.input_schema), state["properties"]
    start: JsonObject = {"id": work.ids.take("start"), "type": "start", "writes": {}}
    nodes, edges = [start], []
    loose: list[JsonObject] = [{"source": start["id"]}]
    for name in sorted(fields.keys() & schemas.property_names(inputs)):
        value, target = path_of("input", name), str(Path.of("state", name))
        if "default" in fields[name]:  # a reducer must not add the input to it
            start["writes"][target] = value | {"default": fields[name].pop("default")}
        elif name in schemas.required(inputs) or name in schemas.defaults(inputs):
            start["writes"][target] = value
        else:
            asks, keeps = work.ids.beside(name, "given"), work.ids.beside(name, "kept")
            branches = [{"outcome": "yes", "when": {"left": value, "op": "exists"}}]
            nodes.append(
                {"id": asks, "type": "condition", "config": {"branches": branches, "otherwise": "no"}}
            )
            nodes.append({"id": keeps, "type": "process", "writes": {target: {"first": [value]}}})
            edges += [way | {"target": asks} for way in loose] + [
                {"source": asks, "outcome": "yes", "target": keeps}
            ]
            loose = [{"source": asks, "outcome": "no"}, {"source": keeps}]
    return nodes, edges + [way | {"target": first} for way in loose if first]


def with_absent_outputs(work: Work, draft: Flow) -> JsonObject:
    """The parts of the contract to replace, as an output field cannot be left out."""
    document, sources = work.plan.document, Sources(draft)
    bindings, fields = output_bindings(work), schemas.properties(draft.output_schema)
    for name in () if document.output else sorted(fields.keys() - schemas.required(draft.output_schema)):
        found = sources.find(Path.of("state", name), Reader(None))
        if not isinstance(found, Source) or found.doubt:
            work.losses.add(None, "value_changed", f"The output {name} is null where it would be left out.")
            bindings[name] |= {"default": None}
            fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
    return given(output=document.output_schema | given(properties=fields), output_bindings=bindings)
