"""Credentials that a file spells out. They go to the secret store, and the canvas names them."""

import hmac
import re

from pydantic import ValidationError

from edgewise.errors import Refused
from edgewise.models.secrets import SecretValue
from edgewise.transport import route
from edgewise_authoring.formats.format import Translation
from edgewise_authoring.parts import Parts
from edgewise_core.canvas import Canvas
from edgewise_core.values import Json, JsonObject
from edgewise_platform.refusals import Invalid, Unavailable
from edgewise_platform.web.callers import Caller

_CREDENTIAL = re.compile(
    r"(?i)(?:authorization|cookie|passw(?:or)?d|secret|token|credentials?"
    r"|(?:api|app|access|auth|private|secret|subscription|functions)[-_]?key)$"
)
_MOST_SECRETS = 200


def is_credential(name: str) -> bool:
    """By its field's name. Stricter than the index's test, as a secret is also redacted from results."""
    return _CREDENTIAL.search(name) is not None


def set_aside(secrets: dict[str, str], name: str, value: str) -> JsonObject:
    """Adds a value to a translation's secrets, and returns the expression that stands for it."""
    handle = f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[-60:].strip('-')}.{len(secrets)}"
    secrets[handle] = value
    return {"secret": handle}


def with_secrets_named(
    parts: Parts, caller: Caller, translation: Translation
) -> tuple[Canvas, dict[str, SecretValue]]:
    """A name follows from the value. So an import replaces no other secret, and a second adds none."""
    if not translation.secrets:
        return translation.canvas, {}
    if len(translation.secrets) > _MOST_SECRETS:
        raise Invalid("invalid_file", f"The file holds more than {_MOST_SECRETS} credentials.")
    internal, names, secrets = parts.settings.needed("internal_secret"), {}, {}
    for handle, value in translation.secrets.items():
        digest = hmac.digest(internal.encode(), f"imported {caller.tenant_id} {value}".encode(), "sha256")
        field = handle.rpartition(".")[0]
        names[handle] = f"imported-{field}-{digest[:6].hex()}"
        try:
            secrets[names[handle]] = SecretValue(value=value)
        except ValidationError as error:
            why = error.errors()[0]["msg"]
            raise Invalid("invalid_file", f"The credential {field} cannot be stored. {why}.") from None
    return Canvas.model_validate(_renamed(translation.canvas.model_dump(), names)), secrets


async def store_secrets(parts: Parts, caller: Caller, secrets: dict[str, SecretValue]) -> None:
    headers = caller.model_copy(update={"role": "admin"}).headers(parts.settings.needed("internal_secret"))
    for name, secret in secrets.items():
        try:
            await parts.executor.send("PUT", route("secrets", name), secret, headers=headers)
        except Refused as refusal:
            kind = Unavailable if refusal.status >= 500 else Invalid  # noqa: PLR2004
            raise kind(refusal.code, f"A credential of the file cannot be stored. {refusal}") from None


def _renamed(value: Json, names: dict[str, str]) -> Json:
    match value:
        case {"secret": str(handle)} if handle in names and len(value) == 1:
            return {"secret": names[handle]}
        case dict():
            return {key: _renamed(item, names) for key, item in value.items()}
    return [_renamed(item, names) for item in value] if isinstance(value, list) else value
