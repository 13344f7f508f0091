"""Text in any common encoding, and CSV."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from edgewise_platform.extraction.documents import Extracted, ExtractionError, unsupported
from edgewise_platform.extraction.tables import markdown_table

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 50
_WINDOWS = "cp1252"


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
        raise unsupported("not text")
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
    sample = content[:100_000]
    beyond_ascii = re.findall(rb"[\x80-\xff]+", sample)
    if 2 * sum(map(len, beyond_ascii)) < min(len(sample), 4 * len(beyond_ascii)):
        return _WINDOWS
    from charset_normalizer import from_bytes  # noqa: PLC0415 - rarely needed

    if best := from_bytes(content).best():
        return best.encoding
    raise unsupported("not text")


def read_text(content: bytes, _max_characters: int) -> Extracted:
    text, encoding = decode(content)
    return Extracted(text, "text", encoding=encoding)


def read_csv(content: bytes, max_characters: int) -> Extracted:
    text, encoding = decode(content)
    if stated := re.match(r"sep=(.)\r?\n", text):  # Excel's way of naming the delimiter
        delimiter, text = stated[1], text[stated.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        table = markdown_table(_whole_rows(text, delimiter), max_characters)
    except csv.Error as error:
        raise ExtractionError("broken_document", f"The CSV cannot be read: {error}.") from None
    return Extracted(table, "csv", encoding=encoding)


def _rows(text: str, delimiter: str, *, strict: bool = False) -> Iterable[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _whole_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    """Stray quotes are borne within a line. Across lines, one would make a cell of the rows after it."""
    lines, start = io.StringIO(text, newline="").readlines(), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if reader.line_num > start + 1:
            try:
                list(_rows("".join(lines[start : reader.line_num]), delimiter, strict=True))
            except csv.Error:
                raise csv.Error(f"a quote in line {start + 1:,} is not closed") from None
        start = reader.line_num
        yield row


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows it splits alike, and into how many cells."""
    widths = Counter(len(row) for row in islice(_rows(text[:100_000], delimiter), _SAMPLE_ROWS) if row[1:])
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
