"""Takes secrets out of what an effect gives back, in the forms in which a server may echo them."""

import json
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import re2

from edgewise_core.values import Json, JsonObject, is_number

REDACTED = "[redacted]"

_SHORTEST_PART = 6
"""Anything shorter is taken out only where it stands as a word, or it would spoil other text."""
_CUT = "…"
_TELLING_LENGTH = 2
_LONGEST_ESCAPE = 7


def _parts(secret: str) -> Iterator[str]:
    """What gives a secret away, besides the whole of it."""
    # In Base64, as Basic authentication has it: the characters that no neighbouring byte has a share in.
    for offset, first in enumerate((0, 2, 3)):
        padded = bytes(offset) + secret.encode()
        yield b64encode(padded).decode()[first : len(padded) * 4 // 3]
    if secret.count(" ") == 1:  # "Bearer abc" may come back without its scheme
        yield secret.partition(" ")[2]
    with suppress(ValueError):
        if (url := urlsplit(secret)).hostname:
            yield from map(unquote, (url.path, url.path.rpartition("/")[2], url.query, url.password or ""))
            yield from (unquote(pair.partition("=")[2]) for pair in url.query.split("&"))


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
    return rf"\b{text}\b" if is_word else "".join(map(_however_escaped, text))


class Redactor:
    def __init__(self, secrets: Collection[str]) -> None:
        parts = {part for secret in secrets for part in _parts(secret) if len(part) >= _SHORTEST_PART}
        self._texts = sorted({*secrets, *parts}, key=len, reverse=True)
        options = re2.Options()
        options.max_mem = 1 << 28  # a secret may be a whole key file
        self._pattern = re2.compile("|".join(map(_pattern, self._texts)), options) if secrets else None

    def outputs(self, outputs: JsonObject) -> JsonObject:
        """Their names are the node's own."""
        return {name: self.value(value) for name, value in outputs.items()}

    def value(self, value: Json) -> Json:
        if self._pattern is None:
            return value
        if isinstance(value, str):
            return self._pattern.sub(REDACTED, value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.value(name): self.value(item) for name, item in value.items()}
        return REDACTED if is_number(value) and str(value) in self._texts else value

    def message(self, message: str) -> str:
        """A message may quote a value that is cut short, in the middle of a secret."""
        *cut, last = self.value(message).split(_CUT)
        return _CUT.join([*map(self._without_beginning, cut), last])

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
