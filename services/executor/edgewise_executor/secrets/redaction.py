"""Takes secrets out of what an effect gives back, in the forms in which a server may echo them."""

import json
import re
from base64 import b64encode
from collections.abc import Collection, Iterator
from urllib.parse import quote, quote_plus

from yarl import URL

from edgewise_core.values import Json, is_number

REDACTED = "[redacted]"

_SHORTEST_PART = 6
_CUT = "…"


def _spellings(secret: str) -> Iterator[str]:
    escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
    yield from (secret, escaped, json.dumps(secret)[1:-1], json.dumps(escaped, ensure_ascii=False)[1:-1])
    yield from (
        quote(secret, safe=""),
        quote_plus(secret),
        URL.build(query={"q": secret}).raw_query_string[2:],
    )
    # In Base64, as Basic authentication has it: the characters that no neighbouring byte has a share in.
    for offset, first in enumerate((0, 2, 3)):
        padded = bytes(offset) + secret.encode()
        if len(part := b64encode(padded).decode()[first : len(padded) * 4 // 3]) >= _SHORTEST_PART:
            yield part
    # A value such as "Bearer abc" may come back without its scheme.
    if len(token := secret.rpartition(" ")[2]) >= _SHORTEST_PART and secret.count(" ") == 1:
        yield token


class Redactor:
    def __init__(self, secrets: Collection[str]) -> None:
        self._spellings = sorted({each for secret in secrets for each in _spellings(secret)}, key=len)[::-1]
        self._pattern = re.compile("|".join(map(re.escape, self._spellings))) if secrets else None

    def value(self, value: Json) -> Json:
        if self._pattern is None:
            return value
        if isinstance(value, str):
            return self._pattern.sub(REDACTED, value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.value(name): self.value(item) for name, item in value.items()}
        return REDACTED if is_number(value) and str(value) in self._spellings else value

    def message(self, message: str) -> str:
        """A message may quote a value that is cut short, in the middle of a secret."""
        *cut, last = self.value(message).split(_CUT)
        return _CUT.join([*map(self._without_beginning, cut), last])

    def _without_beginning(self, text: str) -> str:
        for start in range(len(text) - 1):
            if any(spelling.startswith(text[start:]) for spelling in self._spellings):
                return text[:start] + REDACTED
        return text
