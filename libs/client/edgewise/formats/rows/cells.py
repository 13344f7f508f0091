"""A cell's value, in the type that its field declares."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time, tzinfo
from decimal import Decimal

from edgewise.formats.sheets.notation import TRUTHS, Notation, with_plain_signs
from edgewise.formats.sheets.sheet import Ambiguous, Cell, Unreadable, folded, tidy
from edgewise_core.values import Json, JsonObject, schemas
from edgewise_core.values.numbers import as_fraction, as_json_number, parse_fraction
from edgewise_core.values.paths import MISSING
from edgewise_core.values.wire import load_foreign

_NOTHING = frozenset({"null", "none", "nan", "n/a", "na", "#n/a", "\\n", "-", "\u2013", "\u2014"})
_TRUTHS = {word: value == "true" for word, value in TRUTHS.items()}
_TRUTHS |= dict.fromkeys(("1", "y", "t"), True) | dict.fromkeys(("0", "n", "f"), False)
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,40})(\.(?:[0-9]{1,2}|[0-9]{4,40}))?")
_CODE = re.compile(r"0[0-9]+|\+[0-9 ]{7,}")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # keeps Excel from eating zeros
_TEMPORAL = ("date", "date-time", "time")
_LONGEST_NUMBER = 80


def _alternatives(schema: JsonObject) -> list[JsonObject]:
    listed = schema.get("anyOf") or schema.get("oneOf")
    return (
        [schema, *(each for each in listed if isinstance(each, dict))]
        if isinstance(listed, list)
        else [schema]
    )


class CellReader:
    """For one column. Text that fits no type of the field stays text, for the contract to refuse."""

    def __init__(self, schema: JsonObject, notation: Notation, zone: tzinfo | None) -> None:
        self.notation = notation
        self._zone = zone
        self._unit = ""
        forms = _alternatives(schema)
        choices = [each for form in forms for each in form.get("enum", [])]
        self._spellings: dict[str, list[str]] = {}
        for choice in (each for each in choices if isinstance(each, str)):
            self._spellings.setdefault(folded(choice), []).append(choice)
        self._types = {kind for form in forms for kind in schemas.json_types(form)}
        if not self._types and choices and all(isinstance(each, str | None) for each in choices):
            self._types = {"string"} | ({"null"} if None in choices else set())
        self._format = next((form["format"] for form in forms if form.get("format") in _TEMPORAL), None)
        self._items = CellReader(schemas.items(schema), notation, zone) if "array" in self._types else None
        self.may_be_null = "null" in self._types
        self.is_free_text = self._types - {"null"} == {"string"} and not self._format
        readers: dict[Callable[[Cell], Json], object] = {
            self._number: not self._types or self._types & {"number", "integer"},
            self._truth: not self._types or "boolean" in self._types,
            self._json: not self._types or self._types & {"object", "array"},
            self._list: self._items,
            self._moment: self._format,
        }
        self._readers = [read for read, applies in readers.items() if applies]

    def value(self, cell: Cell) -> Json:
        """MISSING for a word such as `n/a`, unless the field is text. Raises Ambiguous."""
        for read in self._readers:
            try:
                if (value := read(cell)) is not MISSING:
                    return value
            except Ambiguous:
                raise
            except (Unreadable, ValueError):
                continue
        text = kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell.text)) else cell.text
        if self._spellings and len(spellings := self._spellings.get(folded(text), [])) == 1:
            return spellings[0]
        is_text = not self._types or ("string" in self._types and not self._format)
        return MISSING if not is_text and text.casefold() in _NOTHING else text

    def _number(self, cell: Cell) -> Json:
        if cell.number is not None:
            return as_json_number(cell.number)
        if plain := _PLAIN_NUMBER.fullmatch(cell.text):
            return self._fraction(Decimal(cell.text)) if plain[1] else int(cell.text)
        may_be_text = not self._types or "string" in self._types
        if len(cell.text) > _LONGEST_NUMBER or (may_be_text and _CODE.fullmatch(cell.text)):
            return MISSING
        found = self.notation.number(tidy(with_plain_signs(cell.text)))
        if not (found and isinstance(found.size, Decimal)) or (may_be_text and found.unit.isalpha()):
            return MISSING
        if found.unit and found.unit != (unit := self._unit or found.unit):
            raise Ambiguous(f"is in {found.unit}, and a cell above it in {unit}. Use one unit in a column.")
        self._unit = self._unit or found.unit
        return self._fraction(found.size) if "." in found.formula else int(found.size)

    def _fraction(self, number: Decimal) -> Json:
        if "integer" in self._types and "number" not in self._types:
            return as_json_number(number)
        return as_fraction(number) if number.adjusted() < 0 else parse_fraction(f"{number:f}")

    def _truth(self, cell: Cell) -> Json:
        word = cell.text.casefold()
        return _TRUTHS.get(word, MISSING) if self._types or word in ("true", "false") else MISSING

    def _json(self, cell: Cell) -> Json:
        return load_foreign(cell.text) if cell.text[0] in "[{" else MISSING

    def _list(self, cell: Cell) -> Json:
        if self._items is None or cell.text[0] in "[{" or cell.text.casefold() in _NOTHING:
            return MISSING
        if not self._items.is_free_text and re.search(r"[0-9],[0-9]", cell.text):
            raise Ambiguous("may be one number or several. Write it as JSON, as in [1, 5].")
        self._items.notation = self.notation
        parts = filter(None, map(str.strip, re.split(r"[,;|\n]", cell.text)))
        items = (self._items.value(cell._replace(text=part, number=None)) for part in parts)
        return [None if item is MISSING else item for item in items]

    def _moment(self, cell: Cell) -> Json:
        with suppress(ValueError):
            if self._format == "date-time" and "T" in cell.text and datetime.fromisoformat(cell.text).tzinfo:
                return cell.text
        found = self.notation.value(tidy(with_plain_signs(cell.text)))
        if found is None or found.kind == "number":
            return MISSING
        written = found.formula[2:-1]
        if "time" in (found.kind, self._format):
            return written
        moment = datetime.fromisoformat(written)
        if self._format == "date":
            return moment.date().isoformat() if moment.time() == time() else written
        if not (zone := moment.tzinfo or self._zone):
            raise Ambiguous(
                "has no time zone. Add one, or put a line such as 'Time zone: UTC' above the header."
            )
        return moment.replace(tzinfo=zone).isoformat().replace("+00:00", "Z")
