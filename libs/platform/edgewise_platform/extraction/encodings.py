"""Text in any common encoding."""

import json
import re
from contextlib import suppress

_WINDOWS = "cp1252"


class NotText(ValueError):
    pass


def decode(content: bytes, declared: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was read as."""
    for encoding in filter(None, (json.detect_encoding(content), declared)):  # UTF-8, -16 or -32 first
        with suppress(UnicodeError, LookupError):
            text = content.decode(encoding)
            break
    else:
        encoding = _guess_encoding(content)
        text = content.decode(encoding, errors="replace")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:4000])) > len(text[:4000]) // 50 + 1:
        raise NotText
    return text, encoding.removesuffix("-sig")


def _guess_encoding(content: bytes) -> str:
    if (marked := json.detect_encoding(content)) in ("utf-8-sig", "utf-16", "utf-32"):
        return marked
    # Other encodings seldom form a UTF-8 sequence by chance, so this is UTF-8 with some damage.
    sound = content.decode(errors="ignore")
    stray_bytes = len(content) - len(sound.encode())
    if len(sound) - len(sound.encode("ascii", errors="ignore")) >= stray_bytes > 0:
        return "utf-8"
    # In western text, letters beyond ASCII come singly or in pairs. Detectors often mistake a short one.
    start = first.start() if (first := re.search(rb"[\x80-\xff]", content)) else 0
    sample = content[max(start - 100, 0) : start + 100_000]
    beyond_ascii = re.findall(rb"[\x80-\xff]+", sample)
    if 2 * sum(map(len, beyond_ascii)) < min(len(sample), 4 * len(beyond_ascii)):
        return _WINDOWS
    from charset_normalizer import from_bytes  # noqa: PLC0415 - rarely needed

    if best := from_bytes(content).best():
        return best.encoding
    raise NotText
