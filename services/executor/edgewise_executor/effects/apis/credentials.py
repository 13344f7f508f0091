"""Puts an operation's credentials on its request, and fetches the tokens of OAuth clients."""

import asyncio
import time
from base64 import b64encode
from contextlib import suppress
from hashlib import sha256
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import quote_plus, urlencode
from weakref import WeakValueDictionary

from cachetools import LRUCache

from edgewise_core.nodes.api_operation import Credential
from edgewise_core.values import NodeFailure, canonical
from edgewise_core.values.wire import load_foreign
from edgewise_executor.effects.apis.requests import Request
from edgewise_executor.effects.apis.styles import escape
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.egress.http import Egress, HttpReply, web_url

_MOST_TOKENS = 1000
_USUAL_LIFE_SECONDS = 300
_SHARE_OF_LIFE = 0.9


class _Token(NamedTuple):
    value: str
    good_until: float


class Credentials:
    """Tokens are kept in this process's memory alone."""

    def __init__(self, egress: Egress) -> None:
        self._egress = egress
        self._tokens: LRUCache[bytes, _Token] = LRUCache(_MOST_TOKENS)
        self._fetching: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def add(self, call: EffectCall, credential: Credential, request: Request, refused: str) -> None:
        """`refused` is a token that the server no longer takes."""
        addresses = [request.address, *filter(None, [credential.token_url])]
        value = await call.secrets.open_for(credential.secret, addresses)
        name = credential.name or ""
        match credential.kind:
            case "header":
                request.headers[name.lower()] = value
            case "query":
                request.query = [pair for pair in request.query if pair[0] != escape(name)]
                request.query.append((escape(name), escape(value)))
            case "cookie":
                request.cookies = [*(pair for pair in request.cookies if pair[0] != name), (name, value)]
            case "bearer":
                request.headers["authorization"] = f"Bearer {value.removeprefix('Bearer ')}"
            case "basic":
                request.headers["authorization"] = _basic(*_halves(call, credential, value))
            case "client_credentials":
                token = await self._token(call, credential, value, refused)
                call.secrets.derive(credential.secret, token)
                request.headers["authorization"] = f"Bearer {token}"

    async def _token(self, call: EffectCall, credential: Credential, value: str, refused: str) -> str:
        client = _halves(call, credential, value)
        key = sha256(canonical([str(call.tenant_id), credential.model_dump(), value]).encode()).digest()
        async with self._fetching.setdefault(key, asyncio.Lock()):
            token = self._tokens.get(key)
            if not token or token.value == refused or token.good_until <= time.monotonic():
                token = self._tokens[key] = await self._fetch(call, credential, *client)
        return token.value

    async def _fetch(self, call: EffectCall, credential: Credential, client_id: str, secret: str) -> _Token:
        url, began = web_url(credential.token_url), time.monotonic()
        form = {"grant_type": "client_credentials"}
        form |= {"scope": " ".join(credential.scopes)} if credential.scopes else {}

        async def ask(headers: dict[str, str], fields: dict[str, str]) -> HttpReply:
            headers |= {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"}
            content = urlencode(form | fields).encode()
            return await self._egress.request(
                "POST", url, headers=headers, content=content, follow_redirects=False
            )

        login = _basic(quote_plus(client_id), quote_plus(secret))
        call.secrets.derive(credential.secret, login)
        reply = await ask({"authorization": login}, {})
        # RFC 6749 has every server take the header. Many take only the form, and no document says which.
        if reply.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            reply = await ask({}, {"client_id": client_id, "client_secret": secret})
        if not reply.is_success:
            raise reply.failure(f"Asked for a token, {url.host}")
        with suppress(ValueError):
            match load_foreign(reply.text()):
                case {"access_token": str(token), **rest} if token:
                    life = str(rest.get("expires_in"))
                    seconds = float(life) if life.replace(".", "", 1).isdecimal() else _USUAL_LIFE_SECONDS
                    return _Token(token, began + seconds * _SHARE_OF_LIFE)
        raise NodeFailure("invalid_output", f"Asked for a token, {url.host} gave no access_token.")


def _halves(call: EffectCall, credential: Credential, value: str) -> tuple[str, str]:
    first, colon, second = value.partition(":")
    if not colon:
        form = "USER:PASSWORD" if credential.kind == "basic" else "CLIENT_ID:CLIENT_SECRET"
        raise NodeFailure("invalid_request", f"The secret {credential.secret} should have the form {form}.")
    # Some APIs take a key as the user, with an empty or a made-up password.
    call.secrets.derive(credential.secret, second if second[1:] else first)
    return first, second


def _basic(user: str, password: str) -> str:
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"
