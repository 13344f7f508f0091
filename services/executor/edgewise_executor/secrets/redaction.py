"""Takes secrets out of what is shown, stored or told to a model, however a server may echo them."""

import json
import re
import string
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

import re2

from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Ending, Failed, Succeeded
from edgewise_core.values import Json, JsonObject, is_number
from edgewise_platform.destinations import host_of, leaves
from edgewise_platform.redaction import is_secret_name

REDACTED = "[redacted]"

_SHORTEST_PART = 6
"""Anything shorter is taken out only where it stands as a word, or it would spoil other text."""
_CUT = "…"
_TELLING_LENGTH = 2
_LONGEST_ESCAPE = 7
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_SHIFTED = str.maketrans("".join(_ALPHABETS), "".join(each[1:] + each[0] for each in _ALPHABETS))
_SCHEMES = ("bearer", "basic", "token", "bot", "apikey", "key")
_KEY_PARAMETER = re.compile(r"(?i)(?:key|sig|code|auth|pass|pw)$")
_WORD = r"(?:[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14}){0,4}|[A-Z]{1,14}|[a-z]{0,14}\d{1,4})"
_PLAIN = re.compile(rf"{_WORD}(?:[-_./, ]{_WORD}){{0,5}}")
"""As `orders`, `chat.postMessage`, `oauth2` and `2024-06-01` are."""


class Opened(NamedTuple):
    name: str
    value: str

    def __repr__(self) -> str:
        return f"Opened({self.name!r})"


def _parts(secret: str) -> Iterator[str]:
    """What gives a secret away, besides the whole of it."""
    # In Base64, as Basic authentication has it: the characters that no neighbouring byte has a share in.
    for offset, first in enumerate((0, 2, 3)):
        padded = bytes(offset) + secret.encode()
        yield b64encode(padded).decode()[first : len(padded) * 4 // 3]
    scheme, _, rest = secret.partition(" ")
    if rest and " " not in rest and (scheme.lower() in _SCHEMES or not _PLAIN.fullmatch(rest)):
        yield rest  # "Bearer abc" may come back without its scheme
    with suppress(ValueError):
        if (url := urlsplit(secret)).hostname:
            yield from map(unquote, _keys_in(url))


def _keys_in(url: SplitResult) -> list[str]:
    """The parts of an address that let its holder in. Its plain words are no secret."""
    pairs = [pair.partition("=")[::2] for pair in url.query.split("&")]
    named = [value for name, value in pairs if is_secret_name(name) or _KEY_PARAMETER.search(name)]
    pieces = [*url.path.split("/"), *(value or name for name, value in pairs), url.username or ""]
    odd = [piece for piece in pieces if not _PLAIN.fullmatch(unquote(piece))]
    keys = [key for key in (*named, *odd, url.password or "") if len(key) >= _SHORTEST_PART]
    return keys or [url.path, url.query, url.password or ""]


def _however_escaped(character: str) -> str:
    """For JSON or for a URL, and perhaps again by a message that quotes it."""
    if character.isascii() and character.isalnum():
        return character
    units = character.encode("utf-16-be").hex(" ", 2).split()
    ways = [
        rf"\\*\x{{{ord(character):x}}}",
        "".join(rf"\\+u(?i:{unit})" for unit in units),
        "".join(f"%(?i:{byte:02x})" for byte in character.encode()),
    ]
    if character in "\b\f\n\r\t":
        ways.append(rf"\\+{json.dumps(character)[2]}")
    return f"(?:{'|'.join([*ways, *([re2.escape('+')] if character == ' ' else [])])})"


def _pattern(text: str) -> str:
    is_word = len(text) < _SHORTEST_PART and text.isascii() and text.isalnum()
    return rf"\b{text}\b" if is_word else f"(?i:{''.join(map(_however_escaped, text))})"


class Redactor:
    def __init__(self, secrets: Collection[str]) -> None:
        parts = {part for secret in secrets for part in _parts(secret) if len(part) >= _SHORTEST_PART}
        self._texts = sorted({*secrets, *parts}, key=len, reverse=True)
        options = re2.Options()
        options.max_mem = 1 << 28  # a secret may be a whole key file
        self._pattern = re2.compile("|".join(map(_pattern, self._texts)), options) if secrets else None

    def finds(self, value: Json) -> bool:
        """Whether there is a secret in it."""
        if self._pattern is None:
            return False
        found = set(leaves(value))
        texts = "\0".join(leaf for leaf in found if isinstance(leaf, str))
        return bool(self._pattern.search(texts)) or any(self._is_secret_number(leaf) for leaf in found)

    def disguised(self, value: Json) -> Json:
        """With another text of the same form in the place of each secret."""
        if isinstance(value, str) and self._pattern:
            return self._pattern.sub(lambda found: found[0].translate(_SHIFTED), value)
        if isinstance(value, list):
            return [self.disguised(item) for item in value]
        if isinstance(value, dict):
            return {self.disguised(name): self.disguised(item) for name, item in value.items()}
        return value + 1 if self._is_secret_number(value) else value

    def content(self, content: bytes) -> bytes:
        """Of a file, in whichever encoding has ASCII in it."""
        if self._pattern is None:
            return content
        try:
            return str(self.value(content.decode())).encode()
        except UnicodeDecodeError:
            return str(self.value(content.decode("latin-1"))).encode("latin-1")

    def result(self, result: Finished | Failed | None) -> Finished | Failed | None:
        """Of a step."""
        if isinstance(result, Finished):
            return replace(result, outputs=self.outputs(result.outputs))
        return result and replace(result, message=self.message(result.message))

    def ending(self, ending: Ending) -> Ending:
        match ending.result:
            case Succeeded() as result:
                return replace(ending, result=replace(result, output=self.outputs(result.output)))
            case Failed() as failed:
                return replace(ending, result=replace(failed, message=self.message(failed.message)))
        return ending

    def outputs(self, outputs: JsonObject) -> JsonObject:
        """Their names are the node's own."""
        if self._pattern is None:
            return outputs
        return {name: self.value(value) for name, value in outputs.items()}

    def value(self, value: Json) -> Json:
        if self._pattern is None:
            return value
        if isinstance(value, str):
            *cut, last = self._pattern.sub(REDACTED, value).split(_CUT)
            return _CUT.join([*map(self._without_sure_beginning, cut), last])
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.value(name): self.value(item) for name, item in value.items()}
        return REDACTED if self._is_secret_number(value) else value

    def message(self, message: str) -> str:
        """A message may quote a value that is cut short, in the middle of a secret."""
        *cut, last = self.value(message).split(_CUT)
        return _CUT.join([*map(self._without_beginning, cut), last])

    def _is_secret_number(self, value: Json) -> bool:
        return is_number(value) and str(value) in self._texts

    def _without_sure_beginning(self, text: str) -> str:
        """A workflow can pass a message on as a value, with its quotation that is cut short."""
        for secret in self._texts:
            start = text.rfind(secret[:_SHORTEST_PART])
            if start >= 0 and secret.startswith(text[start:]) and not host_of(secret):
                return text[:start] + REDACTED
        return text

    def _without_beginning(self, text: str) -> str:
        """From where one begins, if that is near enough to the cut for the rest of it to be missing."""
        starts = [
            found.start()
            for secret in self._texts
            for found in re2.finditer("".join(map(_however_escaped, secret[:_TELLING_LENGTH])), text)
            if len(text) - found.start() < _LONGEST_ESCAPE * len(secret)
        ]
        return text[: min(starts)] + REDACTED if starts else text


NO_SECRETS = Redactor(())


@lru_cache(maxsize=256)
def redactor_for(secrets: frozenset[Opened]) -> Redactor:
    return Redactor({secret.value for secret in secrets})
