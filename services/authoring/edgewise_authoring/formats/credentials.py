"""Credentials that a file spells out. They go to the secret store, and the canvas names them."""

import hmac
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from pydantic import ValidationError
from sqlalchemy import Text, cast, func
from sqlmodel import select

from edgewise.errors import Refused
from edgewise.formats.format import Translation
from edgewise.models.common import Page
from edgewise.models.secrets import Secret, SecretValue
from edgewise.transport import route
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import VersionRow
from edgewise_core.canvas import Canvas
from edgewise_core.language.scope import SecretHandle
from edgewise_core.values import Json, JsonObject
from edgewise_platform.destinations import Local, host_of, spelled_out
from edgewise_platform.refusals import Invalid, Refusal, Unavailable
from edgewise_platform.web.callers import Caller

_CREDENTIAL = re.compile(
    r"(?i)(?:authorization|cookie|passw(?:or)?d|secret|token|credentials?"
    r"|(?:api|app|access|auth|private|secret|subscription|functions)[-_]?key)$"
)
_HANDLE_IN_TEXT = re.compile(r"(?<=secret )<([a-z0-9-]*\.\d+)>")
_MOST_SECRETS = 200


def is_credential(name: str) -> bool:
    """By its field's name. Stricter than the index's test, as a secret is also redacted from results."""
    return _CREDENTIAL.search(name) is not None


def set_aside(secrets: dict[str, str], name: str, value: str) -> JsonObject:
    """Adds a value to a translation's secrets, and returns the expression that stands for it."""
    if len(secrets) == _MOST_SECRETS:
        raise Invalid("invalid_file", f"The file holds more than {_MOST_SECRETS} credentials.")
    handle = f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[-60:].strip('-')}.{len(secrets)}"
    secrets[handle] = value
    return {"secret": handle}


def with_secrets_named(
    parts: Parts, caller: Caller, translation: Translation
) -> tuple[Translation, dict[str, SecretValue]]:
    """A name follows from the value and where it goes, so importing a file again adds no secret."""
    if not translation.secrets:
        return translation, {}
    internal, names, secrets = parts.settings.needed("internal_secret"), {}, {}
    places = _places(translation)
    for handle, value in translation.secrets.items():
        hosts = sorted(place for place in places[value] if isinstance(place, str))
        for_code, field = Local.CODE in places[value], handle.rpartition(".")[0]
        known_by = f"imported {caller.tenant_id} {hosts} {for_code} {value}"
        names[handle] = (
            f"imported-{field}-{hmac.digest(internal.encode(), known_by.encode(), 'sha256')[:6].hex()}"
        )
        try:
            secrets[names[handle]] = SecretValue(value=value, hosts=hosts or None, allow_code=for_code)
        except ValidationError as error:
            why = error.errors()[0]["msg"]
            raise Invalid("invalid_file", f"The credential {field} cannot be stored. {why}.") from None

    def named(canvas: Canvas | None) -> Canvas | None:
        return canvas and Canvas.model_validate(_renamed(canvas.model_dump(), names))

    history = [past.model_copy(update={"canvas": named(past.canvas)}) for past in translation.history]
    return replace(translation, canvas=named(translation.canvas) or Canvas(), history=history), secrets


def _places(translation: Translation) -> dict[str, set[str | Local | None]]:
    """By value, where the file sends it. Whoever has the file could send it there without Edgewise."""
    values, places = translation.secrets, defaultdict[str, set[str | Local | None]](set)
    for canvas in filter(None, [translation.canvas, *(past.canvas for past in translation.history)]):
        for node in canvas.nodes:
            for handle, place in spelled_out(node.model_dump(), {}):
                if handle in values:
                    places[values[handle]].add(
                        host_of(values.get(place.secret)) if isinstance(place, SecretHandle) else place
                    )
    return places


@asynccontextmanager
async def storing(parts: Parts, caller: Caller, secrets: dict[str, SecretValue]) -> AsyncIterator[None]:
    """Stores those that are new, and takes them back if the import is refused after all."""
    headers = caller.model_copy(update={"role": "admin"}).headers(parts.settings.needed("internal_secret"))
    added: list[str] = []
    try:
        try:
            for name in secrets.keys() - (await _stored_names(parts, headers) if secrets else set()):
                added.append(name)
                await parts.executor.send("PUT", route("secrets", name), secrets[name], headers=headers)
        except Refused as refusal:
            kind = Unavailable if refusal.status >= 500 else Invalid  # noqa: PLR2004
            raise kind(refusal.code, f"A credential of the file cannot be stored. {refusal}") from None
        yield
    except Refusal:
        for name in added:
            if not await _is_named(parts, caller, name):  # by an import of the same file that won a race
                with suppress(Refused):
                    await parts.executor.send("DELETE", route("secrets", name), headers=headers)
        raise


async def _stored_names(parts: Parts, headers: dict[str, str]) -> set[str]:
    """An admin may have changed these since, so they are left as they are."""
    names, params = set[str](), dict[str, Json](limit=1000)
    while True:
        page = await parts.executor.call(Page[Secret], "GET", "/secrets", params=params, headers=headers)
        names |= {secret.name for secret in page.items}
        if page.next_cursor is None:
            return names
        params["cursor"] = page.next_cursor


async def _is_named(parts: Parts, caller: Caller, name: str) -> bool:
    naming = select(VersionRow.version).filter_by(tenant_id=caller.tenant_id)
    async with parts.database.session() as session:
        found = await session.exec(
            naming.where(func.strpos(cast(VersionRow.canvas, Text), name) > 0).limit(1)
        )
    return found.first() is not None


def _renamed(value: Json, names: dict[str, str]) -> Json:
    match value:
        case {"secret": str(handle)} if handle in names and len(value) == 1:
            return {"secret": names[handle]}
        case dict():
            return {key: _renamed(item, names) for key, item in value.items()}
        case str():
            return _HANDLE_IN_TEXT.sub(lambda found: names.get(found[1], found[0]), value)
    return [_renamed(item, names) for item in value] if isinstance(value, list) else value
