"""Bytes to text, by the name of an encoding as the web spells it, if there is one."""

import re

from edgewise.formats.saved_text import PROSE, NotText, Undecodable, decoded, read_text

_BEYOND_THE_WEB = re.compile(r"(?i)cp[0-9]{3}|utf-?32(?:-?[lb]e)?")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


def decode(content: bytes, named: str | None = None, lead: float = PROSE) -> tuple[str, str]:
    """The text and its encoding."""
    named = named or _declared(content)
    try:
        return _as_named(content, named) if named else read_text(content, lead)
    except Undecodable as error:
        raise Undecodable(f"{error}. Name its `encoding`, or save it as UTF-8") from None


def _declared(content: bytes) -> str | None:
    """By a page or an XML file. One that is saved again as UTF-8 keeps its old declaration."""
    from w3lib.encoding import html_body_declared_encoding  # noqa: PLC0415 - not needed at start-up

    if not content[:1024].lstrip().startswith(b"<"):
        return None
    declared = html_body_declared_encoding(content)
    is_utf_8 = content.decode(errors="ignore").encode() == content and b"\x1b" not in content
    return None if is_utf_8 or (declared or "").startswith("utf") else declared


def _as_named(content: bytes, label: str) -> tuple[str, str]:
    """As in browsers, a byte order mark outranks the name."""
    from w3lib.encoding import read_bom, resolve_encoding  # noqa: PLC0415 - not needed at start-up

    marked, mark = read_bom(content)
    encoding = marked or resolve_encoding(label) or (label if _BEYOND_THE_WEB.fullmatch(label) else "unknown")
    try:
        text = decoded(content.removeprefix(mark or b""), encoding)
    except LookupError:
        raise Undecodable(f"{label[:40]!r} is no encoding, as windows-1250 is") from None
    if len(_CONTROL.findall(start := text[:4000])) > len(start) // 50 + 1:
        raise NotText
    return text, encoding
