"""Bytes to text: the right letters, or an error that says why there are none."""

import json
import re
from contextlib import suppress

# What programs save today. Each further candidate would make more texts ambiguous.
_IN_USE = (
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5hkscs", "euc_jis_2004", "iso8859-2", "koi8-r"),
)
_BEYOND_THE_WEB = re.compile(r"(?i)cp[0-9]{3}|utf-?32(?:-?[lb]e)?")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_NOT_LATIN = re.compile(r"[^\W\x00-\u024f]")
_A_WORD = 5
"""Fewer bytes than this are no sign of another alphabet."""
_UNASSIGNED = re.compile(r"[\x80-\x9f]")


class NotText(ValueError):
    pass


class Undecodable(ValueError):
    """It is text, but is damaged or in an encoding that cannot be known."""


def decode(content: bytes, named: str | None = None, *, is_markup: bool = False) -> tuple[str, str]:
    """The text and its encoding. As in browsers, a byte order mark outranks a name."""
    from w3lib.encoding import html_body_declared_encoding  # noqa: PLC0415 - not needed at start-up

    unicode = json.detect_encoding(content)
    is_marked = unicode in ("utf-8-sig", "utf-16", "utf-32")
    if is_marked or not named:
        with suppress(UnicodeError):
            return _if_text(content.decode(unicode)), unicode.removesuffix("-sig")
    if is_marked:
        raise _damaged(content, unicode)
    if named := named or (html_body_declared_encoding(content) if is_markup else None):
        return _as_named(content, named)
    _if_text(content[:4000].decode("latin-1"))
    sound = content.decode(errors="ignore")
    if len(sound) - len(sound.encode("ascii", "ignore")) >= len(content) - len(sound.encode()):
        raise _damaged(content, "utf-8")  # a detector would read its sound letters as pairs of others
    return _detected(content)


def _as_named(content: bytes, label: str) -> tuple[str, str]:
    from w3lib.encoding import resolve_encoding, to_unicode  # noqa: PLC0415

    encoding = resolve_encoding(label) or (label if _BEYOND_THE_WEB.fullmatch(label) else "unknown")
    try:
        text = _if_text(to_unicode(content, encoding))
        if "\ufffd" in text:
            content.decode(encoding)  # passes if the text itself has that character
    except LookupError:
        raise Undecodable(f"{label[:40]!r} is no encoding. Name one such as windows-1250") from None
    except UnicodeError:
        raise _damaged(content, encoding) from None
    return text, encoding


def _detected(content: bytes) -> tuple[str, str]:
    import chardet  # noqa: PLC0415 - rarely needed

    start = first.start() if (first := _BEYOND_ASCII.search(content)) else 0
    # The fewer letters there are to go by, the further ahead the best reading must be.
    clear_lead = 1.05 + 0.75 / max(len(set(content) - set(range(128))), 1) ** 2
    is_scant = len(_BEYOND_ASCII.findall(content, start, start + 100_000)) < _A_WORD
    best: tuple[str, str, float] | None = None
    for found in chardet.detect_all(
        content[max(start - 1000, 0) :],
        ignore_threshold=True,
        prefer_superset=True,
        include_encodings=_IN_USE,
    ):
        if best and found["confidence"] * clear_lead < best[2]:
            break
        with suppress(UnicodeError, LookupError):
            encoding = (found["encoding"] or "unknown").lower()
            if _UNASSIGNED.search(text := content.decode(encoding)):
                continue
            if best and text != best[0] and not (is_scant and _NOT_LATIN.search(text)):
                raise Undecodable(f"The text may be {best[1]} or {encoding}. Name its `encoding`")
            best = best or (text, encoding, found["confidence"])
    if not best or (is_scant and _NOT_LATIN.search(best[0])):
        raise Undecodable("The text is damaged, or shows too little of its encoding. Name its `encoding`")
    return best[:2]


def _if_text(text: str) -> str:
    if len(_CONTROL.findall(start := text[:4000])) > len(start) // 50 + 1:
        raise NotText
    return text


def _damaged(content: bytes, encoding: str) -> Undecodable:
    where = ""
    try:
        content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        where = f" in line {line:,}"
    name = encoding.removesuffix("-sig")
    return Undecodable(f"The text has bytes{where} that are not {name}. Mend it, or name its `encoding`")
