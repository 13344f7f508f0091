"""Which field each column of a data set fills."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from edgewise.formats.sheets.sheet import tidy
from edgewise.refusals import Invalid
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values import Json, JsonObject, schemas
from edgewise_core.values.schemas import takes_any_field

FieldPath: TypeAlias = tuple[str, ...]
"""From a root, as in `("input", "applicant", "age")`."""

INPUT = "input"
REFERENCE = "reference"
_EXPECTED = re.compile(r"expect(?:ed)?[ _.](.+)", re.IGNORECASE)
_MOST_COLUMNS = 1000
_MOST_NAMED = 20
_DEEPEST = 32


class Column(NamedTuple):
    name: str
    path: FieldPath | None
    """None if it fills nothing, and is only carried along."""
    schema: JsonObject


def name_key(name: str) -> str:
    """`Annual income`, `annual_income` and `annualIncome` are one name."""
    return re.sub(r"[\s_-]", "", tidy(name).casefold())


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(name[:60] for name in names[:_MOST_NAMED]) + " and more" * (len(names) > _MOST_NAMED)


def placed(paths: Iterable[tuple[str, FieldPath | None]], cells: JsonObject) -> JsonObject:
    """The cells by root, each at the path of its column."""
    roots: JsonObject = {}
    for name, path in paths:
        if path and name in cells:
            holder = roots
            for part in path[:-1]:
                holder = holder.setdefault(part, {})
            holder[path[-1]] = cells[name]
    return roots


def _declared(schema: JsonObject, name: str) -> Iterator[tuple[FieldPath, JsonObject]]:
    """The readings of a name with dots, the most literal first."""
    fields = schemas.properties(schema)
    splits = [(name, ""), *((name[: dot.start()], name[dot.end() :]) for dot in re.finditer(r"\.", name))]
    for first, rest in splits[:_DEEPEST]:
        key = name_key(first)
        alike = [each for each in fields if name_key(each) == key]
        titled = [each for each, field in fields.items() if name_key(str(field.get("title", ""))) == key]
        match [first] if first in fields else key and (alike or titled):
            case [own] if not rest:
                yield (own,), fields[own]
            case [own]:
                yield from (((own, *path), found) for path, found in _declared(fields[own], rest))
                if takes_any_field(fields[own]) and schemas.json_types(fields[own]) <= {"object", "null"}:
                    yield (own, *rest.split(".", _DEEPEST)), {}


class Columns:
    """`roots` has the schema of each further thing that a column may fill, such as `expect`."""

    def __init__(
        self, contract: JsonObject | None, roots: JsonObject | None, renamed: Mapping[str, str] | None
    ) -> None:
        self._input = schemas.inline_refs(contract or {})
        self._roots = {INPUT: self._input, REFERENCE: {"type": "string"}, **(roots or {})}
        self._renamed = {name_key(name): (name, field) for name, field in (renamed or {}).items()}
        self.found: dict[str, Column] = {}

    def knows(self, name: str) -> bool:
        return name_key(name) in self._renamed or self._field(name) is not None

    def add(self, name: str) -> Column:
        if len(self.found) == _MOST_COLUMNS:
            raise Invalid("limit_exceeded", f"A data set may have {_MOST_COLUMNS:,} columns.")
        self.found[name] = column = Column(name, *self._meaning(name))
        for other in self.found.values():
            own, theirs = column.path, other.path
            if other is not column and own and theirs and own[: len(theirs)] == theirs[: len(own)]:
                both = f"The columns {other.name!r} and {name!r} both give {'.'.join(min(own, theirs))}"
                raise Invalid("invalid_column", f"{both}. Remove or rename one.")
        return column

    def flattened(self, record: JsonObject, prefix: str = "") -> Iterator[tuple[str, Json]]:
        """In JSON, `{"expect": {"outcome": …}}` is the column `expect.outcome`. An input stays whole."""
        for key, value in record.items():
            name = prefix + key
            path, schema = (isinstance(value, dict) and name not in self.found and self._field(name)) or (
                (),
                {},
            )
            if path and (len(path) == 1 or (path[0] != INPUT and schemas.property_names(schema))):
                yield from self.flattened(value, f"{name}.")
            else:
                yield name, value

    @property
    def unfilled(self) -> list[str]:
        """The inputs that have no column."""
        filled = {each.path[1] for each in self.found.values() if each.path and each.path[0] == INPUT}
        return [name for name in schemas.property_names(self._input) if name not in filled]

    def refuse_if_incomplete(self) -> None:
        have = f"The columns are: {listed(self.found) or 'none'}."
        for key in sorted(self._renamed.keys() - set(map(name_key, self.found))):
            raise Invalid("invalid_column", f"There is no column {self._renamed[key][0][:80]!r}. {have}")
        needed = schemas.required(self._input) - schemas.defaults(self._input).keys()
        if lacking := [name for name in self.unfilled if name in needed]:
            detail = f"No column gives {listed(lacking)}, which the workflow requires. {have}"
            raise Invalid("invalid_column", detail)

    def _field(self, name: str) -> tuple[FieldPath, JsonObject] | None:
        if own := next(_declared(self._input, name), None):
            return (INPUT, *own[0]), own[1]
        return next(_declared({"properties": self._roots}, _spelt_out(name)), None)

    def _meaning(self, name: str) -> tuple[FieldPath | None, JsonObject]:
        wanted = self._renamed.get(name_key(name), (name, name))[1]
        field = self._field(wanted)
        if field and (field[0][1:] or field[0] == (REFERENCE,)):
            return field
        root, dot, _ = wanted.partition(".")
        is_rooted = dot and root in self._roots
        if takes_any_field(self._input) and not is_rooted:
            return (INPUT, *wanted.split(".", _DEEPEST)), {}
        if is_rooted or wanted != name:
            known = [*schemas.property_names(self._input), *_paths_in({"properties": self._roots})]
            detail = f"The column {name[:80]!r} cannot give {wanted[:80]!r}, as there is no such field."
            raise Invalid("invalid_column", f"{detail} {did_you_mean(wanted, known)}".strip())
        return None, {"type": "string"}


def _spelt_out(name: str) -> str:
    """`Expected outcome` is `expect.outcome`, and `Expected rate` is `expect.output.rate`."""
    if not (expected := _EXPECTED.fullmatch(name)):
        return re.sub(r"^inputs\b", INPUT, name)
    is_whole = re.match(r"outcome$|output\b", expected[1], re.IGNORECASE)
    return f"expect.{'' if is_whole else 'output.'}{expected[1]}"


def _paths_in(schema: JsonObject) -> Iterator[str]:
    for name, field in schemas.properties(schema).items():
        yield name
        yield from (f"{name}.{inner}" for inner in _paths_in(field))
