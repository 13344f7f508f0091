"""A file of activity declarations: a list of entries, or entries by name, bare or under `activities`."""

from pydantic import TypeAdapter, ValidationError

from edgewise.models.common import FieldError
from edgewise.models.workflows import Loss
from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.tenant_activity import ActivityDeclaration, ActivityType
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import faults
from edgewise_core.values.paths import Part, pointer
from edgewise_platform.refusals import Invalid

_TYPE: TypeAdapter[str] = TypeAdapter(ActivityType)
_MOST_ENTRIES = 5000
_TELLTALE = {"name", "inputs", "outputs"}


def read_activities(document: Json) -> tuple[dict[str, ActivityDeclaration], list[Loss]]:
    """By type: an entry's `type` if it has one, else its name."""
    declarations: dict[str, ActivityDeclaration] = {}
    losses: list[Loss] = []
    errors: list[FieldError] = []
    for at, entry in _entries(document):
        named = {"name": at[-1], **entry} if at and isinstance(at[-1], str) else entry
        key = "type" if "type" in named else "name"
        dropped: list[str] = []
        try:
            activity_type = _TYPE.validate_python(named.get(key))
        except ValidationError:
            detail = (
                "Should be a letter, then up to 99 letters, digits, _, . or -; give such a name as `type`"
            )
            errors.append(FieldError(pointer=pointer([*at, key]), detail=detail))
            continue
        try:
            declaration = ActivityDeclaration.model_validate(_known_fields(named, dropped))
        except ValidationError as error:
            errors += (
                FieldError(pointer=pointer([*at, *inner]), detail=why)
                for inner, why in faults(error.errors())
            )
            continue
        if declarations.setdefault(activity_type, declaration) is not declaration:
            errors.append(
                FieldError(pointer=pointer([*at, key]), detail=f"{activity_type} is declared twice")
            )
        if dropped:
            losses.append(
                Loss(code="unknown_key", message=f"Not kept from {activity_type}: {', '.join(dropped)}.")
            )
    if errors:
        raise Invalid.fields("invalid_file", errors)
    return declarations, losses


def _entries(document: Json) -> list[tuple[list[Part], JsonObject]]:
    at: list[Part] = []
    if isinstance(document, dict) and "activities" in document:
        at, document = ["activities"], document["activities"]
    found: list[tuple[list[Part], Json]] = []
    if isinstance(document, dict) and isinstance(document.get("name"), str):
        found = [([], document)]
    elif isinstance(document, dict | list):
        keyed = document.items() if isinstance(document, dict) else enumerate(document)
        found = [([*at, key], entry) for key, entry in keyed]
    if not 0 < len(found) <= _MOST_ENTRIES or not all(
        isinstance(entry, dict) and entry.keys() & _TELLTALE for _, entry in found
    ):
        detail = (
            f"The file should list 1 to {_MOST_ENTRIES:,} activities, each with a name, inputs and outputs."
        )
        raise Invalid("invalid_file", detail)
    return found


def _known_fields(entry: JsonObject, dropped: list[str]) -> JsonObject:
    def only(fields: Json, known: Json, prefix: str) -> Json:
        if not isinstance(fields, dict):
            return fields
        dropped.extend(prefix + name for name in fields if name not in known)
        return {name: value for name, value in fields.items() if name in known and value is not None}

    fields: JsonObject = only(
        {k: v for k, v in entry.items() if k != "type"}, ActivityDeclaration.model_fields, ""
    )
    for side in ("inputs", "outputs"):
        if isinstance(ports := fields.get(side), dict):
            fields[side] = {
                name: only(port, Port.model_fields, f"{side}.{name}.") for name, port in ports.items()
            }
    return fields
