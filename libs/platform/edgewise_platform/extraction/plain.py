"""Text in any common encoding, and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from edgewise.formats.saved_text import CELLS, PROSE, NotText, Undecodable, unfenced
from edgewise_platform.extraction import encodings
from edgewise_platform.extraction.documents import Extracted, ExtractionError, unsupported
from edgewise_platform.extraction.tables import titled_table

_DELIMITERS = "\t;|,"
"""The earlier are less likely to stand inside a cell, and win a tie."""
_AMOUNT = r"[^\w,;\t|\r\n]{0,3}[0-9][0-9. ]{0,20},[0-9]{1,20}[^0-9,;\t|\r\n]{0,5}"
_AMOUNT_AS_A_CELL = re.compile(rf"^{_AMOUNT}[;\t|]|[;\t|]{_AMOUNT}(?:[;\t|]|$)")
_ONE_COLUMN_OF_AMOUNTS = re.compile(rf"[^,\r\n]++(?:[\r\n]++(?>{_AMOUNT}|[0-9]+))++\s*")
_SAMPLE_ROWS = 50


def decode(content: bytes, named: str | None, lead: float = PROSE) -> tuple[str, str]:
    try:
        return encodings.decode(content, named, lead)
    except NotText:
        raise unsupported("not text") from None
    except Undecodable as error:
        raise ExtractionError("unreadable_text", f"{error}.") from None


def read_text(content: bytes, _max_characters: int, named: str | None) -> Extracted:
    text, encoding = decode(content, named)
    return Extracted(text, "text", encoding=encoding)


def read_csv(content: bytes, max_characters: int, named: str | None) -> Extracted:
    text, encoding = decode(content, named, CELLS)
    text = unfenced(text)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if stated := re.match(r"sep=(.)\r?\n", text):  # Excel's way of naming the delimiter
        delimiter, text = stated[1], text[stated.end() :]
    elif _ONE_COLUMN_OF_AMOUNTS.fullmatch(text):
        delimiter = ";"
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    try:
        table = titled_table(_whole_rows(text, delimiter), max_characters)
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


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows it splits alike. A decimal comma splits nothing."""
    sample = text[:100_000]
    if delimiter == ",":
        sample = "\n".join(line for line in sample.splitlines() if not _AMOUNT_AS_A_CELL.search(line))
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), _SAMPLE_ROWS) if row[1:])
    return max(widths.values(), default=0)
