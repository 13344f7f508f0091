"""Bytes to text, for a file that does not come with the name of its encoding."""

import re

from edgewise.refusals import Invalid

# What programs save today. Each further candidate would make more texts ambiguous.
_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"),
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5hkscs", "euc_jis_2004", "iso8859-2", "koi8-r"),
)
_NEVER_TYPED = re.compile("[\x80-\x9f]")
PROSE, CELLS = 1.2, 1.5
"""How many times likelier than any other a reading must be. Cells have few words to go by."""


class NotText(ValueError):
    pass


class Undecodable(ValueError):
    """It is text, but is damaged or in an encoding that cannot be known."""


def read_text(content: bytes, lead: float) -> tuple[str, str]:
    """The text and its encoding."""
    import chardet  # noqa: PLC0415 - not needed at start-up

    best, *others = chardet.detect_all(
        content,
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        prefer_superset=True,
        include_encodings=_IN_USE,
    )
    if not best["encoding"]:
        raise NotText
    encoding = "utf-8" if _is_damaged_utf_8(content, best["encoding"]) else best["encoding"].lower()
    text = decoded(content, encoding)
    for other in others:
        is_close = other["confidence"] * lead >= best["confidence"]
        rival = content.decode(other["encoding"], "replace") if is_close and other["encoding"] else text
        if rival != text and not _NEVER_TYPED.search(rival):
            raise Undecodable(
                f"The text is not UTF-8, and may be {encoding} or {str(other['encoding']).lower()}"
            )
    return text, "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding


def _is_damaged_utf_8(content: bytes, found: str) -> bool:
    """One stray byte makes the library read each sound letter as two others."""
    if found.lower().startswith(("utf", "ascii")):
        return False
    sound = content.decode(errors="ignore")
    return len(sound) - len(sound.encode("ascii", "ignore")) >= len(content) - len(sound.encode())


def text_of(content: bytes) -> str | None:
    """Of a file of rules or rows. None if it is binary."""
    try:
        return unfenced(read_text(content, CELLS)[0])
    except NotText:
        return None
    except Undecodable as error:
        raise Invalid("unreadable_text", f"{error}. Save the file as CSV UTF-8.") from None


def unfenced(text: str) -> str:
    """Without the Markdown code fence of a table that was pasted from a chat. Lines keep their numbers."""
    opening = re.match(r"```[A-Za-z]*(?=[\r\n])", text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text


def decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Undecodable(f"The text has bytes in line {line:,} that are not {encoding}") from None
