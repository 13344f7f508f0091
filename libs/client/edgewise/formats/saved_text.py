"""The text of a file of rules or rows. Nothing is guessed, since a wrong letter makes a rule miss."""

import codecs
import json
import re

_WORD = 4
_START = 1000


def _as_windows_saves_it(error: UnicodeError) -> tuple[str, int]:
    """Western letters beyond ASCII come singly or in pairs, so a word of them is in another alphabet."""
    assert isinstance(error, UnicodeDecodeError)  # noqa: S101 - it is registered for decoding alone
    ahead = error.object[error.start : error.start + _WORD]
    if error.encoding != "utf-8" or (len(ahead) == _WORD and not any(chr(each).isascii() for each in ahead)):
        return "\ufffd", error.end
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("edgewise.windows", _as_windows_saves_it)


def text_of(content: bytes) -> str | None:
    """From UTF-8, UTF-16 or Windows-1252, with U+FFFD for what is none of these. None if it is binary."""
    text = content.decode(json.detect_encoding(content), "edgewise.windows")
    return None if re.search(r"[\x00-\x08]", text[:_START]) else text
