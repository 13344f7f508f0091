"""Two ways to say that a cell is not to be interpreted. They let any table go out and come back the same."""

import json
import re

from edgewise.formats.sheets.sheet import Cell

_FORMULA, _EXACT = "feel:", "exactly:"
# What a file would lose or change: space at the ends, control characters, and XLSX's own escapes.
_FRAGILE = re.compile(r"\A\s|\s\Z|[\x00-\x09\x0b-\x1f\ufffd-\uffff]|_x[0-9A-Fa-f]{4}_|x005F_")


def exact_text(cell: Cell) -> str | None:
    if not cell.text.startswith(f'{_EXACT} "'):
        return None
    try:
        return str(json.loads(cell.text.removeprefix(_EXACT))).encode().decode()
    except ValueError:
        raise cell.refusal(f"should have one text in JSON's notation after {_EXACT!r}.") from None


def verbatim_formula(cell: Cell) -> str | None:
    return cell.text[len(_FORMULA) :].strip() if cell.text.lower().startswith(_FORMULA) else exact_text(cell)


def text_in(cell: Cell | None) -> str:
    """A note or an id."""
    if cell is None:
        return ""
    return cell.text if (exact := exact_text(cell)) is None else exact


def is_fragile(text: str) -> bool:
    return text.startswith(_EXACT) or _FRAGILE.search(text) is not None


def exactly(text: str) -> str:
    return f"{_EXACT} " + json.dumps(text).replace("_", "\\u005f")


def as_text(text: str) -> str:
    return exactly(text) if is_fragile(text) else text


def as_formula(source: str) -> str:
    return exactly(source) if is_fragile(source) else f"{_FORMULA} {source}".strip()
