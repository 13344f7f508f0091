"""Which secrets an operation sends, and how."""

import re
from functools import cached_property
from urllib.parse import urljoin

from pydantic import TypeAdapter, ValidationError

from edgewise.models.secrets import SecretName
from edgewise_authoring.catalog.openapi.document import Document, Unusable, fields, listed
from edgewise_authoring.pasted.recognising import credentials_in
from edgewise_core.nodes.api_operation import ApiSettings, Credential
from edgewise_core.values import Json, JsonObject, preview
from edgewise_platform.refusals import Invalid

_SECRET_NAME: TypeAdapter[str] = TypeAdapter(SecretName)
_KEY_PLACES = ("header", "query", "cookie")
_LONGEST_SCHEME = 50


def _undeclared(name: str) -> JsonObject | None:
    """A scheme that its name describes, for a document that leaves out how to log in."""
    place, _, key = name.partition(":")
    if place in _KEY_PLACES and key:
        return {"type": "apiKey", "in": place, "name": key}
    return {"type": "http", "scheme": name} if name in ("bearer", "basic") else None


def _is_a_name(secret: str) -> bool:
    try:
        return not credentials_in(_SECRET_NAME.validate_python(secret), "api_key")
    except ValidationError:
        return False


def _token_address(server: str, stated: str) -> str:
    try:
        return urljoin(f"{server}/", stated)
    except ValueError:
        raise Unusable(f"Its tokenUrl {preview(stated)} is no address") from None


class Security:
    def __init__(self, document: Document, settings: ApiSettings) -> None:
        self._document = document
        self._settings = settings
        self._schemes = fields(fields(document.root.get("components")).get("securitySchemes"))
        self._given = dict(map(self._assignment, settings.secrets))
        self._everywhere = [name for name in self._given if name not in self._schemes]
        self.remarks: set[str] = set()

    def _assignment(self, text: str) -> tuple[str, str]:
        scheme, _, secret = text.rpartition("=")
        declared = ", ".join(list(self._schemes)[:20]) or "none"
        if not _is_a_name(secret):
            raise Invalid("invalid_request", "secret: Give the name of a secret, not its value.")
        if not scheme and len(self._schemes) > 1:
            raise Invalid("invalid_request", f"secret: Write SCHEME={secret}, with one of: {declared}.")
        scheme = scheme or next(iter(self._schemes), "bearer")
        if scheme not in self._schemes and not _undeclared(scheme):
            raise Invalid(
                "invalid_request",
                f"secret: The document has no scheme {preview(scheme)}. Its own are: {declared}. "
                "You may also use bearer, basic, header:NAME, query:NAME or cookie:NAME.",
            )
        return scheme, secret

    def credentials(self, operation: JsonObject, server: str) -> list[Credential]:
        """Of the alternatives, one whose secrets were given, else none if that will do, else the first."""
        stated = operation.get("security", self._document.root.get("security"))
        options = [fields(each) for each in listed(stated)] or [{}]
        if self._everywhere or (stated is None and self._given and not self._is_ever_required):
            options = [dict.fromkeys(self._everywhere or self._given)]
        options.sort(
            key=lambda each: (not each.keys() <= self._given.keys(), -len(each.keys() & self._given))
        )
        failure = Unusable()
        for needs_consent in (False, True):
            for option in options:
                try:
                    return [
                        self._credential(name, scopes, server, needs_consent=needs_consent)
                        for name, scopes in option.items()
                    ]
                except Unusable as why:
                    failure = why
        raise failure

    @cached_property
    def _is_ever_required(self) -> bool:
        items = fields(self._document.root.get("paths")).values()
        return any(fields(each).get("security") for item in items for each in fields(item).values())

    def _credential(self, name: str, scopes: Json, server: str, *, needs_consent: bool) -> Credential:
        scheme = self._document.resolved(self._schemes.get(name)) or _undeclared(name) or {}
        usual = f"{self._settings.name}.{re.sub(r'[^A-Za-z0-9_.-]', '_', name)[:_LONGEST_SCHEME]}"
        secret, kind = self._given.get(name, usual), scheme.get("type")
        if kind == "apiKey" and scheme.get("in") in _KEY_PLACES and scheme.get("name"):
            return Credential(kind=scheme["in"], name=scheme["name"], secret=secret)
        if kind == "http" and (word := str(scheme.get("scheme")).lower()) in ("basic", "bearer"):
            return Credential(kind="basic" if word == "basic" else "bearer", secret=secret)
        flow = fields(fields(scheme.get("flows")).get("clientCredentials"))
        if kind in ("oauth2", "openIdConnect") and (url := self._settings.token_url or flow.get("tokenUrl")):
            return Credential(
                kind="client_credentials",
                secret=secret,
                token_url=_token_address(server, str(url)),
                scopes=list(map(str, listed(scopes))),
            )
        if kind in ("oauth2", "openIdConnect") and (needs_consent or name in self._given):
            self.remarks.add(
                f"The scheme {name} has a person log in, which Edgewise does not do. "
                f"Store an access token as the secret {secret}, and renew it yourself."
            )
            return Credential(kind="bearer", secret=secret)
        what = f"is of the kind {preview(scheme.get('scheme') or kind)}" if scheme else "is not declared"
        raise Unusable(f"Its security scheme {preview(name)} {what}")
