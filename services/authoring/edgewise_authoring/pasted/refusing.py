from edgewise.models.common import FieldError
from edgewise_authoring.pasted.recognising import Location, pasted_in
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import pointer
from edgewise_platform.refusals import Invalid

_CODE = "pasted_credential"
_SHOWN = 4
"""Characters of a credential, by which its author can find it."""


def check_credentials(document: JsonObject, previous: Canvas | None) -> list[Diagnostic]:
    """Refuses a new one. One that history holds already is a warning, so that it blocks no other change."""
    if not (found := list(pasted_in(document))):
        return []
    known = {each.value for each in pasted_in(previous.model_dump())} if previous else set()
    if new := [each for each in found if each.value not in known]:
        errors = [
            FieldError(
                pointer=pointer(at), detail=f"{_what(document, at, value)} {_fix(document, at)}".rstrip(".")
            )
            for at, value in new
        ]
        raise Invalid.fields(_CODE, errors)
    return [
        _place(document, at).warning(
            _CODE,
            _what(document, at, value),
            f"{_fix(document, at)} Then revoke it, and have an admin run `edgewise secrets scrub`.",
        )
        for at, value in found
    ]


def _place(document: JsonObject, at: Location) -> Place:
    if at[0] == "nodes":
        return Place(document["nodes"][at[1]]["id"], ".".join(map(str, at[2:4])))
    return Place(field=str(at[0]))


def _what(document: JsonObject, at: Location, value: str) -> str:
    holder = f"The node {document['nodes'][at[1]]['id']}" if at[0] == "nodes" else "The workflow"
    start = value[: min(_SHOWN, len(value) // 4)]
    return f"{holder} spells out a credential ({start}…), which every version would keep."


def _fix(document: JsonObject, at: Location) -> str:
    store = 'Store it with `edgewise secrets set NAME{}`, and bind {{"secret": "NAME"}} to an input of {}.'
    if at[0] == "nodes" and document["nodes"][at[1]]["type"] == "code":
        return store.format(" --code", "this node, for the code to read")
    if at[-1] == "mcp_url":
        return (
            "Write {key} in its place, store it with `edgewise secrets set NAME`, "
            'and bind {"object": {"key": {"secret": "NAME"}}} as this server\'s mcp_auth.'
        )
    if at[-1] == "notify_url":
        return (
            "Take it out, and have the receiver check the callback's signature. "
            "Or put a notify-status node before this one, with the address as a secret."
        )
    return "Take it out. " + store.format("", "the call that needs it")
